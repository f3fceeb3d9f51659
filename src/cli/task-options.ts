// The flags that describe a new task, for `run` and for `schedule add`.
import { type Command, Option } from "commander";
import { APPROVAL_POLICIES, MODES, type NewTask } from "../core/task.js";
import { collect, join } from "./command.js";

type Plain =
  | "check"
  | "agent"
  | "model"
  | "mode"
  | "approvals"
  | "approvePlan"
  | "network"
  | "repo"
  | "image"
  | "setup"
  | "webhook"
  | "chat";

export interface TaskOptions extends Pick<NewTask, Plain> {
  budget?: string;
  allowHost?: string[];
  file?: string[];
  label?: string[];
  outputSchema?: string;
}

export function withTaskOptions(command: Command): Command {
  return command
    .option("-f, --file <path>", "put a file or a folder in the workspace; may be repeated", collect)
    .option("--repo <folder or URL>", "work on a copy of a repository, with its uncommitted changes")
    .option("--check <command>", "a command that must exit 0 before the task is completed")
    .option("--setup <command>", "a command to run once before the work, such as npm ci")
    .option("--image <name>", "the Docker image to work in")
    .option("--output-schema <file or JSON>", "the JSON Schema of the task's output")
    .option("--agent <name>", "the agent's profile")
    .option("--model <name>", "one of the configured models")
    .option("--budget <limits>", "such as turns=50,tokens=2000000,usd=2,seconds=3600", join)
    .addOption(new Option("--mode <mode>", "let the model decide, plan first, or never plan").choices(MODES))
    .addOption(
      new Option("--approvals <policy>", "ask: before each call that changes something").choices(APPROVAL_POLICIES),
    )
    .option("--approve-plan", "plan first, and wait for approval of each plan")
    .addOption(new Option("--network <reach>", "none: no network; public: the internet").choices(["none", "public"]))
    .addOption(
      new Option("--allow-host <host>", "open a private host, if the settings permit it; may be repeated")
        .argParser<string[]>(collect)
        .conflicts("network"),
    )
    .option("--webhook <url>", "tell this address when the task ends or needs a person")
    .option("--chat <service:id>", "tell this chat the questions and the result, such as slack:C0123")
    .option("--label <name:value>", "may be repeated", collect);
}
