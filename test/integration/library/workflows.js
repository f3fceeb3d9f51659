// A team's own workflows, for library.test.ts.
export { runTask } from "tenax/workflow";
