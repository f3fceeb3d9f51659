import type { AddCommands } from "./command.js";
import { addEvaluationCommands } from "./evaluation-commands.js";
import { addHistoryCommands } from "./history-commands.js";
import { addKnowledgeCommands } from "./knowledge-commands.js";
import { addMemoryCommands } from "./memory-commands.js";
import { addRepositoryCommands } from "./repository-commands.js";
import { addScheduleCommands } from "./schedule-commands.js";
import { addSkillCommands } from "./skill-commands.js";
import { addTokenCommands } from "./token-commands.js";

export const addMoreCommands: AddCommands = (program, exitWith) => {
  addRepositoryCommands(program, exitWith);
  addHistoryCommands(program, exitWith);
  addScheduleCommands(program, exitWith);
  addKnowledgeCommands(program, exitWith);
  addMemoryCommands(program, exitWith);
  addSkillCommands(program, exitWith);
  addTokenCommands(program, exitWith);
  addEvaluationCommands(program, exitWith);
};
