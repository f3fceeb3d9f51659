import type { AddCommands } from "./command.js";

export const addSkillCommands: AddCommands = () => {};
