// What the homes in test/fixtures/homes were doing when they were killed. They hold these words, so change none.
import { ask, bash, plan } from "./scripted-model.js";

/** Beside the home's own files: what the version that wrote it said of it. */
export const TESTIMONY = "testimony.json";

/** Each command adds a line to `log`. `lastWord` is the reply that the kill cut off. */
export const scriptsOf = (model, lastWord) => ({
  ended: model.when("Write the report.", {
    root: [bash("echo 报告 >> log"), "Written.", bash("echo more >> log"), "Added."],
  }),
  asking: model.when("Paint the shed.", {
    root: [plan("Sand", "Paint"), "Painted."],
    1: [bash("echo sanded >> log"), "Done."],
    2: [ask("Which colour?"), ({ last }) => bash(`echo ${/Teal/.exec(last)} >> log`), "Done."],
  }),
  thinking: model.when("Count the stock.", { root: [bash("echo counted >> log"), lastWord] }),
});
