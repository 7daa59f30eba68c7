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

/**
 * Replaces a method. A copy of the replacement that a setup has kept passes its calls on once that is undone.
 * @param {any} owner
 * @param {string} name
 * @param {(original: Function, ...values: any[]) => unknown} replacement
 * @returns {() => void} Undoes it, unless the setup has put in a method of its own.
 */
function replaceMethod(owner, name, replacement) {
  const original = owner[name];
  let isReplaced = true;
  /** @type {(this: unknown, ...values: unknown[]) => unknown} */
  const method = function (...values) {
    return isReplaced ? replacement(original.bind(this), ...values) : original.apply(this, values);
  };
  owner[name] = method;
  return () => {
    isReplaced = false;
    if (owner[name] === method) owner[name] = original;
  };
}

/**
 * @param {number} seed
 * @returns {() => void} Undoes it.
 */
function seedRandom(seed) {
  const nextWord = seededWords(seed);
  const undoings = [
    replaceMethod(Math, "random", () => (nextWord() * 2 ** 21 + (nextWord() >>> 11)) / 2 ** 53),
    replaceMethod(Object.getPrototypeOf(crypto), "getRandomValues", (original, array) => {
      // The engine's own still checks the argument.
      const bytes = new Uint8Array(original(array).buffer, array.byteOffset, array.byteLength);
      for (let index = 0; index < bytes.length; index++) bytes[index] = nextWord();
      return array;
    }),
  ];
  return () => {
    for (const undo of undoings) undo();
  };
}
