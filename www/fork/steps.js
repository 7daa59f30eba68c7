// Work that waits only where it must. A harness's synchronous `run` lets no promise settle until it returns.

/** @type {(value: any) => boolean} */
const isThenable = (value) => typeof value === "object" && value !== null && typeof value.then === "function";

/**
 * Runs a generator as if its `yield` were `await`, but makes a promise only if it yields one.
 * @template Result
 * @param {Steps<Result>} steps
 * @param {IteratorResult<unknown, Result>} [first]
 * @returns {Result | Promise<Result>}
 */
function runSteps(steps, first = steps.next()) {
  let step = first;
  while (!step.done && !isThenable(step.value)) step = steps.next(step.value);
  if (step.done) return step.value;
  return Promise.resolve(step.value).then(
    (value) => runSteps(steps, steps.next(value)),
    (error) => runSteps(steps, steps.throw(error)),
  );
}
