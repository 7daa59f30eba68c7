// A script's syntax tree, with each node's parent and each name's variable.

import { parse } from "acorn";
import { analyze } from "eslint-scope";

/** @typedef {any} Node A node of ESTree. */
/** @typedef {any} Variable As eslint-scope has it. */

export class Syntax {
  /** Every node.
   * @type {Map<Node, Node>} */
  parents = new Map();
  /** By each identifier that declares or uses one. A global has none.
   * @type {Map<Node, Variable>} */
  variables = new Map();
  /** @type {{value: string, start: number}[]} */
  comments = [];

  /**
   * @param {string} text
   * @param {"module" | "script"} sourceType
   */
  constructor(text, sourceType) {
    const program = parse(text, { ecmaVersion: "latest", sourceType, ranges: true, onComment: this.comments });
    this.parents.set(program, undefined);
    // A map's iterator also visits what is added on the way.
    for (const node of this.parents.keys()) {
      for (const child of Object.values(node).flat()) if (typeof child?.type === "string") this.parents.set(child, node);
    }
    /** @type {any[]} */
    this.scopes = analyze(program, { ecmaVersion: 2022, sourceType, optimistic: true, fallback: "iteration" }).scopes;
    for (const variable of this.scopes.flatMap((scope) => scope.variables)) {
      for (const identifier of variable.identifiers) this.variables.set(identifier, variable);
      for (const { identifier } of variable.references) this.variables.set(identifier, variable);
    }
  }

  /** @type {(test: (node: Node) => unknown) => Node[]} */
  find = (test) => [...this.parents.keys()].filter(test);
}

/**
 * The name of the property that a member expression reads or a literal defines, unless it is computed.
 * @param {Node} node
 * @returns {string | undefined}
 */
export function keyOf(node) {
  const key = node.property ?? node.key;
  if (key?.type === "Literal") return String(key.value);
  if (key?.type === "TemplateLiteral" && key.expressions.length === 0) return key.quasis[0].value.cooked;
  return node.computed ? undefined : key?.name;
}
