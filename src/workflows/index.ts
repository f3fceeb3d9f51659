export { firing } from "./firing.js";
export { grading } from "./grading.js";
export { step } from "./step.js";
export { task } from "./task.js";
export { webhook } from "./webhook.js";
