// Bodies that the method was not tuned on. They stand in for those of everyday.js, and use its helpers.
// biome-ignore-all lint/correctness/noUndeclaredVariables: the experiments put this after everyday.js

Object.assign(bodies, {
  "json-stringify"() {
    const rows = people(10);
    return () => JSON.stringify(rows);
  },
  "query-string"() {
    const query = { page: 3, sort: "name", search: "blue & green", tags: "a,b" };
    return () => Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&");
  },
  "group-by"() {
    const rows = people(200);
    return () => {
      const byAge = new Map();
      for (const row of rows) byAge.set(row.age, [...(byAge.get(row.age) ?? []), row.id]);
      return byAge;
    };
  },
  slugify() {
    const title = "  Ten Reasons, Not Nine, to Measure Twice (and Cut Once)!  ";
    return () => title.trim().toLowerCase().replace(/[^a-z0-9]+/g, "-").replace(/^-|-$/g, "");
  },
  "moving-average"() {
    const prices = Float64Array.from(range(1000), scrambled);
    return () => prices.map((_, i) => (prices[i] + prices[Math.max(0, i - 1)] + prices[Math.max(0, i - 2)]) / 3);
  },
});
