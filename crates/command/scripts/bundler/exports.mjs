// esbuild reads a module's exports through getters that no engine can compile away. A fork has ones that it can.

/** The ends of esbuild's two helpers that make getters, and what takes their place. See www/fork/modules.js. */
const REPLACEMENTS = [
  ["{ get: all[name], enumerable: true });\n", "{ get: all[name], enumerable: true }); __tickbenchExports.keepQuick(target);\n"],
  ["__defProp(to, key, { get: () => from[key], enumerable", "__defProp(to, key, { get: __tickbenchExports.getterOf(from, key), enumerable"],
  ["|| desc.enumerable });\n  }\n  return to;", "|| desc.enumerable });\n  }\n  return __tickbenchExports.keepQuick(to);"],
];

/**
 * @param {string} code What esbuild wrote. Its helpers come first.
 * @returns {string}
 */
export const withQuickExports = (code) => REPLACEMENTS.reduce((text, [slow, quick]) => text.replace(slow, quick), code);
