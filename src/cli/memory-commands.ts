import type { AddCommands } from "./command.js";

export const addMemoryCommands: AddCommands = () => {};
