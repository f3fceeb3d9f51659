import type { AddCommands } from "./command.js";

export const addRepositoryCommands: AddCommands = () => {};
