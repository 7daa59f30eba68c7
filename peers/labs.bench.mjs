// One everyday body under labs, which judges a run against a saved one.

import process from "node:process";
import { bench } from "@pmndrs/labs";
import { workOf } from "./everyday.mjs";

bench("everyday", function* () {
  const [work, counts] = [workOf(process.env.BODY), Int32Array.of(process.env.UNITS)];
  yield () => work(counts[0]);
});
