import type { AddCommands } from "./command.js";

export const addScheduleCommands: AddCommands = () => {};
