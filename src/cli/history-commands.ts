import type { AddCommands } from "./command.js";

export const addHistoryCommands: AddCommands = () => {};
