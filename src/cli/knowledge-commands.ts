import type { AddCommands } from "./command.js";

export const addKnowledgeCommands: AddCommands = () => {};
