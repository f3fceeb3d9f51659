export { firing } from "./firing.js";
export { step } from "./step.js";
export { task } from "./task.js";
export { webhook } from "./webhook.js";
