import { Option } from "commander";
import { APPROVAL_PLACES } from "../core/access-tokens.js";
import { TOKEN_ROLES } from "../core/callers.js";
import { type AddCommands, settings } from "./command.js";

const tokens = () => import("./tokens.js");

export const addTokenCommands: AddCommands = (program, exitWith) => {
  const token = program.command("token").description("make, list and revoke named tokens");
  token
    .command("add <name>")
    .description("make a token, and print it once")
    .addOption(new Option("--role <role>", "default: user").choices(TOKEN_ROLES))
    .option("--user <user>", "whose tasks, schedules and memories it has; default: its name")
    .addOption(
      new Option("--approves <where>", "default: api, which is /v1 and the page, and not MCP or A2A").choices(
        APPROVAL_PLACES,
      ),
    )
    .option("--expires <when>", "such as 12h, 30d or 2030-01-31; default: never")
    .option("--json", "print JSON")
    .action(async (name, options) => exitWith(await (await tokens()).add(await settings(), name, options)));
  token
    .command("ls")
    .description("list tokens, without their secrets")
    .option("--json", "print JSON")
    .action(async (options) => exitWith(await (await tokens()).list(await settings(), options)));
  token
    .command("rm <name>")
    .description("revoke a token, with its sign-ins; its user's tasks stay")
    .action(async (name) => exitWith(await (await tokens()).revoke(await settings(), name)));

  program
    .command("approvals")
    .description("list who approved or denied what, newest first")
    .option("--task <id>", "only those of this task")
    .option("--by <name>", "only those by this token, or this person in a chat")
    .option("--limit <count>", "at most this many", "30")
    .option("--json", "print JSON")
    .action(async (options) => exitWith(await (await tokens()).listApprovals(await settings(), options)));
};
