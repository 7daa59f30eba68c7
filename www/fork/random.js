// Gives the setups of rivals in one round the same random numbers. Timed code gets the engine's own.

/**
 * A counter, scrambled by the last step of MurmurHash3.
 * @param {number} seed
 * @returns {() => number} Gives 32 bits at a time.
 */
function seededWords(seed) {
  const GOLDEN_STEP = 0x9e3779b9;
  let counter = seed;
  return () => {
    counter = (counter + GOLDEN_STEP) | 0;
    let word = Math.imul(counter ^ (counter >>> 16), 0x85ebca6b);
    word = Math.imul(word ^ (word >>> 13), 0xc2b2ae35);
    return (word ^ (word >>> 16)) >>> 0;
  };
}

let replacedMethods = 0;

/**
 * Replaces a method. A setup may keep a copy of the replacement, and time it. So once this is undone, an optimising
 * engine reduces that to the original: it is compiled by itself, and all that it tests is a constant of a prototype.
 * @param {any} owner
 * @param {string} name
 * @param {(original: Function, ...values: any[]) => unknown} replacement
 * @returns {() => void} Undoes it, unless the setup has put in a method of its own.
 */
function replaceMethod(owner, name, replacement) {
  const [original, state] = [owner[name], Object.create({ isUndone: false })];
  const call = original.length === 0 && owner === Math ? "original()" : "original.apply(this, arguments)";
  const source = `(original, state, replaced) => function ${name}() { "use strict"; return state.isUndone ? ${call} : replaced(this, arguments); }`;
  /** @type {(receiver: unknown, values: unknown[]) => unknown} */
  const replaced = (receiver, values) => replacement(original.bind(receiver), ...values);
  const method = globalEval(`${source} // ${replacedMethods++}`)(original, state, replaced);
  owner[name] = method;
  return () => {
    Object.setPrototypeOf(state, { isUndone: true });
    if (owner[name] === method) owner[name] = original;
  };
}

/**
 * Node and Bun can seed their own `Math.random`, so that a copy which a setup keeps is the engine's too.
 * @param {number} seed
 * @param {(name: string) => any} builtIn
 * @returns {() => void} Undoes it.
 */
function seedEngine(seed, builtIn) {
  if ("Bun" in globalThis) {
    builtIn("bun:jsc").setRandomSeed(seed);
    return () => {};
  }
  // V8 reads this flag at the first draw of each context. It takes 0 for no seed.
  const { setFlagsFromString } = builtIn("node:v8");
  setFlagsFromString(`--random-seed=${seed || 1}`);
  const [own, ofNewContext] = [Math.random, builtIn("node:vm").runInNewContext("Math.random")];
  const hasDrawnBefore = own() !== ofNewContext();
  setFlagsFromString("--random-seed=0");
  if (hasDrawnBefore) Math.random = ofNewContext;
  return () => {
    if (Math.random === ofNewContext) Math.random = own;
  };
}

/**
 * @param {number} seed
 * @param {Runtime} [runtime]
 * @returns {() => void} Undoes it.
 */
function seedRandom(seed, runtime) {
  const nextWord = seededWords(seed);
  const cleanUps = [
    runtime && !("Deno" in globalThis)
      ? seedEngine(nextWord() >>> 1, runtime.require)
      : replaceMethod(Math, "random", () => (nextWord() * 2 ** 21 + (nextWord() >>> 11)) / 2 ** 53),
    replaceMethod(Object.getPrototypeOf(crypto), "getRandomValues", (original, array) => {
      // The engine's own still checks the argument.
      const bytes = new Uint8Array(original(array).buffer, array.byteOffset, array.byteLength);
      for (let index = 0; index < bytes.length; index++) bytes[index] = nextWord();
      return array;
    }),
  ];
  return () => {
    for (const undo of cleanUps) undo();
  };
}
