// Follows a value through a script, to find which parts of it can be read. Where it goes out of sight, all of it can.

import { keyOf } from "./syntax.mjs";

/** @typedef {import("./syntax.mjs").Node} Node */
/** @typedef {import("./syntax.mjs").Variable} Variable */
/** All of a value, some of its properties, or nothing. @typedef {true | Parts | undefined} Read */
/** @typedef {Map<string, Read>} Parts */

export const ALL = true;
/** The value must be there, but none of its properties. @type {Parts} */
const ONLY_ITSELF = new Map();

/** @type {(reads: Read[]) => Read} */
export function merged(reads) {
  if (reads.includes(ALL)) return ALL;
  const some = reads.filter((read) => read instanceof Map);
  if (some.length <= 1) return some[0];
  const keys = new Set(some.flatMap((parts) => [...parts.keys()]));
  return new Map([...keys].map((key) => [key, merged(some.map((parts) => parts.get(key)))]));
}

/** What is read of an object, given what is read of one property.
 * @type {(key: string | undefined, read: Read) => Read} */
export const under = (key, read) => (key === undefined ? ALL : new Map([[key, read ?? ONLY_ITSELF]]));

/** The reverse.
 * @type {(key: string | undefined, read: Read) => Read} */
const within = (key, read) => (read === ALL || key === undefined || key === "__proto__" ? ALL : read?.get(key));

/**
 * A value without the parts that are not read. A list keeps its length.
 * @param {any} value
 * @param {Read} read
 * @returns {unknown}
 */
export function narrowed(value, read) {
  if (!read) return null;
  if (read === ALL || typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item, index) => narrowed(item, read.get(String(index))));
  const kept = Object.entries(value).filter(([key]) => read.has(key));
  return Object.fromEntries(kept.map(([key, part]) => [key, narrowed(part, read.get(key))]));
}

export class Reads {
  /** @type {Map<Variable, Read>} */
  known = new Map();

  /**
   * @param {import("./syntax.mjs").Syntax} syntax
   * @param {Read} [ofExports] What other code reads of the script's exports.
   */
  constructor(syntax, ofExports = ALL) {
    this.syntax = syntax;
    this.ofExports = ofExports;
  }

  /** @type {(node: Node) => Node} */
  parentOf = (node) => this.syntax.parents.get(node);

  /**
   * What is read of an expression's value.
   * @param {Node} node
   * @returns {Read}
   */
  of(node) {
    const parent = this.parentOf(node);
    switch (parent.type) {
      case "MemberExpression":
        return parent.object === node && !this.isCalled(parent) ? this.throughMember(parent) : ALL;
      case "AwaitExpression":
      case "ChainExpression":
        return this.of(parent);
      case "ExpressionStatement":
        return undefined;
      case "IfStatement":
      case "UnaryExpression":
        return [undefined, "!", "typeof"].includes(parent.operator) ? ONLY_ITSELF : ALL;
      case "ConditionalExpression":
        return parent.test === node ? ONLY_ITSELF : this.of(parent);
      case "LogicalExpression":
        return parent.left === node && parent.operator === "&&" ? ONLY_ITSELF : (this.of(parent) ?? ONLY_ITSELF);
      case "SequenceExpression":
        return parent.expressions.at(-1) === node ? this.of(parent) : undefined;
      case "VariableDeclarator":
        return this.ofTarget(parent.id);
      case "AssignmentExpression":
        if (parent.operator !== "=") return ALL;
        return parent.left === node ? undefined : merged([this.ofTarget(parent.left), this.of(parent)]);
      case "Property":
        return parent.value === node ? this.ofProperty(parent) : ALL;
      case "CallExpression":
        return parent.callee === node ? ALL : this.ofArgument(parent, node);
      case "ArrowFunctionExpression":
        return this.ofResult(parent);
      case "ExportSpecifier":
        return within(parent.exported.name, this.ofExports);
      default:
        return ALL;
    }
  }

  /**
   * A property that only goes into a variable which nothing reads, such as an unused export, is not needed.
   * @param {Node} member
   * @returns {Read}
   */
  throughMember(member) {
    const [read, parent] = [this.of(member), this.parentOf(member)];
    const isStored = parent.init === member || (parent.type === "AssignmentExpression" && parent.right === member);
    return isStored && !read ? ONLY_ITSELF : under(keyOf(member), read);
  }

  /** A method can read all of the object that it is called on.
   * @type {(member: Node) => boolean} */
  isCalled = (member) => [this.parentOf(member).callee, this.parentOf(member).tag].includes(member);

  /**
   * What is read of a value that is assigned to this.
   * @param {Node} target
   * @returns {Read}
   */
  ofTarget(target) {
    switch (target?.type) {
      case "Identifier":
        return this.ofVariable(this.syntax.variables.get(target));
      case "AssignmentPattern":
        return this.ofTarget(target.left) ?? ONLY_ITSELF;
      case "ObjectPattern":
        return merged([ONLY_ITSELF, ...target.properties.map((/** @type {Node} */ each) => under(keyOf(each), this.ofTarget(each.value)))]);
      case "MemberExpression":
        return target.object.name === "module" && keyOf(target) === "exports" ? this.ofCommonJs(target.object) : ALL;
      default:
        return ALL;
    }
  }

  /**
   * @param {Variable | undefined} variable
   * @returns {Read}
   */
  ofVariable(variable) {
    if (!variable || variable.scope.directCallToEvalScope) return ALL;
    if (!this.known.has(variable)) {
      // As in `node = node.next`, a value that comes back to its variable may be read to any depth.
      this.known.set(variable, ALL);
      this.known.set(variable, merged(usesOf(variable).map((use) => this.of(use))));
    }
    return this.known.get(variable);
  }

  /**
   * @param {Node} property
   * @returns {Read}
   */
  ofProperty(property) {
    const object = this.parentOf(property);
    const hasAccessor = object.properties.some((/** @type {Node} */ each) => ["get", "set"].includes(each.kind));
    return hasAccessor ? ALL : within(keyOf(property), this.of(object));
  }

  /**
   * @param {Node} call
   * @param {Node} argument
   * @returns {Read}
   */
  ofArgument(call, argument) {
    if (call.callee.name === "__export") return undefined;
    if (call.callee.name === "__toESM") {
      // esbuild's module for a CommonJS value has that as its default, and each of its properties too.
      const read = this.of(call);
      return merged([read, within("default", read)]);
    }
    const called = functionIn(this.syntax.variables.get(call.callee));
    const seesAll = this.syntax.scopes.some((scope) => scope.block === called && scope.set.get("arguments")?.references.length > 0);
    const isSpread = call.arguments.some((/** @type {Node} */ each) => each.type === "SpreadElement");
    return !called || seesAll || isSpread ? ALL : this.ofTarget(called.params[call.arguments.indexOf(argument)]);
  }

  /**
   * esbuild writes `import()` as `….then(() => module)`, and a namespace as `__export(module, { name: () => value })`.
   * @param {Node} arrow
   * @returns {Read}
   */
  ofResult(arrow) {
    const parent = this.parentOf(arrow);
    if (parent.callee && keyOf(parent.callee) === "then") return this.of(parent);
    const call = parent.type === "Property" && this.parentOf(this.parentOf(parent));
    return call?.callee?.name === "__export" ? within(keyOf(parent), this.ofTarget(call.arguments[0])) : ALL;
  }

  /**
   * esbuild writes a CommonJS file as `var require_x = __commonJS({ "x"(exports, module) { … } })`.
   * @param {Node} identifier The `module` of an assignment to `module.exports`.
   * @returns {Read}
   */
  ofCommonJs(identifier) {
    const module = this.syntax.variables.get(identifier);
    if (module?.defs[0]?.type !== "Parameter" || module.references.length > 1) return ALL;
    const wrapping = this.parentOf(this.parentOf(this.parentOf(module.scope.block)));
    const require = wrapping?.callee?.name === "__commonJS" && this.syntax.variables.get(this.parentOf(wrapping).id);
    return require ? merged(usesOf(require).map((use) => (this.parentOf(use).callee === use ? this.of(this.parentOf(use)) : ALL))) : ALL;
  }
}

/** @type {(variable: Variable) => Node[]} */
const usesOf = (variable) => variable.references.filter((/** @type {any} */ use) => use.isRead()).map((/** @type {any} */ use) => use.identifier);

/**
 * The function that a variable holds, if it never holds anything else.
 * @param {Variable | undefined} variable
 * @returns {Node | undefined}
 */
function functionIn(variable) {
  if (variable?.defs.length !== 1) return;
  const [{ type, node }] = variable.defs;
  const written = variable.references.filter((/** @type {any} */ use) => use.isWrite()).map((/** @type {any} */ use) => use.writeExpr);
  const values = type === "Variable" ? written : [type === "FunctionName" && node, ...written];
  return values.length === 1 && values[0]?.params ? values[0] : undefined;
}
