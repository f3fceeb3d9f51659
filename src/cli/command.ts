// What the files that declare commands share.
import type { Command } from "commander";
import type { Settings } from "../settings/settings.js";
import type { Environment } from "../settings/whereabouts.js";

/** Takes the exit code with which the process is to end. */
export type ExitWith = (code: number) => void;
export type AddCommands = (program: Command, exitWith: ExitWith) => void;

/** Their code is loaded only by a command that needs them. */
export const settings = async (environment?: Environment): Promise<Settings> =>
  (await import("../settings/settings.js")).loadSettings(environment);

export const collect = (value: string, earlier: string[] = []) => [...earlier, value];
export const join = (value: string, earlier?: string) => (earlier ? `${earlier},${value}` : value);
