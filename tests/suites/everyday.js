// Code as people write it. Each function sets a body up, and returns one unit of its work.

/** @param {number} count */
const range = (count) => Array.from({ length: count }, (_, i) => i);
/** @param {number} i */
const scrambled = (i) => (i * 7919) % 1009;
/** @param {number} count */
const people = (count) => range(count).map((i) => ({ id: i, name: `person ${scrambled(i)}`, age: 18 + (i % 60), tags: ["a", "b"] }));

/** @type {Record<string, () => (turn: number) => unknown>} */
const bodies = {
  "map-get"() {
    const ages = new Map(range(64).map((i) => [i, i % 60]));
    return (turn) => ages.get(turn & 63);
  },
  spread() {
    const options = { retries: 3, timeout: 500, verbose: false, host: "localhost" };
    return (turn) => ({ ...options, retries: turn });
  },
  template() {
    const [person] = people(1);
    return (turn) => `${person.name} is ${person.age + (turn & 7)}`.toUpperCase();
  },
  regexp() {
    const line = '127.0.0.1 - - [10/Oct/2025:13:55:36] "GET /index.html HTTP/1.1" 200 2326';
    return () => /^(\S+) .*\[(.+)\] "(\w+) (\S+) .*" (\d+) (\d+)$/.exec(line);
  },
  promises() {
    /** @param {number} id */
    const load = async (id) => ({ id });
    return async (turn) => (await Promise.all([load(turn), load(turn + 1), load(turn + 2)])).length;
  },
  "filter-map"() {
    const rows = people(100);
    return () => rows.filter((row) => row.age > 30).map((row) => row.name);
  },
  "set-dedupe"() {
    const ids = range(100).map((i) => scrambled(i) % 50);
    return () => [...new Set(ids)];
  },
  "json-parse"() {
    const text = JSON.stringify(people(20));
    return () => JSON.parse(text);
  },
  "split-csv"() {
    const text = people(50).map((row) => `${row.id},${row.name},${row.age}`).join("\n");
    return () => text.split("\n").map((line) => line.split(",")).map(([id, name, age]) => ({ id: Number(id), name, age: Number(age) }));
  },
  "word-count"() {
    const words = range(500).map((i) => `word${scrambled(i) % 120}`);
    return () => {
      /** @type {Record<string, number>} */
      const counts = {};
      for (const word of words) counts[word] = (counts[word] ?? 0) + 1;
      return counts;
    };
  },
  tree() {
    /** @type {(depth: number) => object | null} */
    const grow = (depth) => (depth === 0 ? null : { left: grow(depth - 1), right: grow(depth - 1) });
    return () => grow(12);
  },
  sort() {
    const rows = people(1000);
    return () => [...rows].sort((a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0));
  },
};

/**
 * One call of a benchmark: so many units, one after the other.
 * @param {string} name
 * @returns {(units: number) => unknown}
 */
// biome-ignore lint/correctness/noUnusedVariables: the experiments append the code that calls it
function workOf(name) {
  const unit = bodies[name]();
  // Kept, so that no engine can leave a unit out.
  const results = new Array(64).fill(null);
  if (name === "promises") {
    return async (units) => {
      for (let turn = 0; turn < units; turn++) results[turn] = await unit(turn);
      return results.length;
    };
  }
  return (units) => {
    for (let turn = 0; turn < units; turn++) results[turn] = unit(turn);
    return results.length;
  };
}
