// From a suite and the flags of `tenax eval`, to an evaluation on the server.
import { ApiError, type TenaxClient } from "../client.js";
import type { Budget } from "../core/budget.js";
import { Refusal } from "../core/errors.js";
import type { Evaluation, NewEvaluation, Variant } from "../core/evals.js";
import { MAX_BODY_BYTES } from "../core/limits.js";
import { clip, formatBytes } from "../core/text.js";
import { reportOf } from "../evals/reports/report.js";
import { describeFaults, newEvaluationSchema } from "../evals/requests.js";
import { loadSuite, type Suite, selectCases } from "../evals/suites/load.js";
import { budgetSchema } from "../settings/schema.js";
import { describeIssues } from "../tasks/requests.js";
import { type ReportOptions, writeReports } from "./evaluation-output.js";
import { type VariantOptions, variantsOf } from "./evaluation-variants.js";
import { describeBroken } from "./evaluation-views.js";
import { parseBudget } from "./inputs.js";
import { progressColors as colors, say } from "./terminal.js";

const MAX_FAULTS = 2000;
const MAX_FAULT_CHARS = 2000;

export interface RequestOptions extends VariantOptions, ReportOptions {
  only?: string[];
  repeat?: number;
  parallel?: number;
  budget?: string;
}

export class EvaluationRequest {
  private constructor(
    private readonly suite: Suite,
    private readonly variants: Variant[],
    private readonly options: RequestOptions,
  ) {}

  /** Checks all that it can, so that a slip of the hand starts no server. */
  static async read(path: string, options: RequestOptions): Promise<EvaluationRequest> {
    const suite = await loadSuite(path);
    if (suite.faults.length > 0) say(describeBroken(colors, suite.faults));
    const cases = suite.cases.length > 0 ? selectCases(suite.cases, options.only) : [];
    const request = new EvaluationRequest({ ...suite, cases }, variantsOf(options), options);
    const body = request.body();
    const { error } = newEvaluationSchema.safeParse(body);
    if (error) throw new Refusal("invalid", describeFaults(error, body));
    return request;
  }

  /** A case that only the server can fault, such as one for an unknown agent, is left out like any broken one. */
  async send(client: TenaxClient): Promise<Evaluation> {
    const { cases, faults } = this.suite;
    for (;;) {
      try {
        return await client.evaluations.create(this.body());
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        const refused = cases.find((each) => error.message.startsWith(`case ${JSON.stringify(each.case.name)}`));
        if (!refused) throw error;
        cases.splice(cases.indexOf(refused), 1);
        faults.push(`${refused.place}: ${error.message}`);
        say(describeBroken(colors, faults.slice(-1)));
      }
    }
  }

  private body(): NewEvaluation {
    const { name, cases, faults } = this.suite;
    const { options } = this;
    if (cases.length === 0) {
      // The report of an earlier run must not stand for this one.
      writeReports({ ...reportOf([]), faults }, options);
      throw new Refusal("invalid", "No case is left to run.");
    }
    const budget = options.budget === undefined ? undefined : budgetOf(options.budget);
    const body = {
      name,
      cases: cases.map((each) => (budget ? { ...each.case, budget: { ...each.case.budget, ...budget } } : each.case)),
      faults: faults.slice(0, MAX_FAULTS).map((fault) => clip(fault, MAX_FAULT_CHARS)),
      variants: this.variants,
      repeats: options.repeat,
      parallel: options.parallel,
    };
    if (Buffer.byteLength(JSON.stringify(body)) <= MAX_BODY_BYTES) return body;
    throw new Refusal("too_large", `The cases are over ${formatBytes(MAX_BODY_BYTES)} in all. Run fewer, with --only.`);
  }
}

/** Checked apart from the cases, which would all get the blame. */
function budgetOf(given: string): Partial<Budget> {
  const { data, error } = budgetSchema.safeParse(parseBudget(given));
  if (error) throw new Refusal("invalid", `--budget: ${describeIssues(error)}`);
  return data;
}
