import type { AddCommands } from "./command.js";

export const addEvaluationCommands: AddCommands = () => {};
