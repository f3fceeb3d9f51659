// What the files that declare commands share.
import type { Command } from "commander";

/** Takes the exit code with which the process is to end. */
export type ExitWith = (code: number) => void;
export type AddCommands = (program: Command, exitWith: ExitWith) => void;

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];
export const join = (value: string, earlier?: string) => (earlier ? `${earlier},${value}` : value);
