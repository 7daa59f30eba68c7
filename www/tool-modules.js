// Which of the modules that load on demand has a function.

/** What is not listed is in the background module. */
const MODULES_BY_TOOL = { strip_types: "typescript", prepare_snippet: "snippets-module", prepare_module: "snippets-module", imports_of: "snippets-module", c_job: "snippets-module", c_module: "snippets-module", c_errors: "snippets-module" };

/** @type {(name: string) => string} */
export const moduleOfTool = (name) => new Map(Object.entries(MODULES_BY_TOOL)).get(name) ?? "background";
