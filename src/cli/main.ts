// The `tenax` command. Each command loads its own code, so that the quick ones stay quick.

import { Command, CommanderError, Option } from "commander";
import { ApiError } from "../client/transport.js";
import { codeOf, messageOf, Refusal, rootCause, SetupError } from "../core/errors.js";
import { VERSION } from "../settings/version.js";
import { collect, join, settings } from "./command.js";
import { EXIT } from "./exit.js";
import { withTaskOptions } from "./task-options.js";
import { printable, say } from "./terminal.js";

const serving = () => import("./serve.js");
const following = () => import("./run.js");
const mcp = () => import("./mcp.js");
const verbs = () => import("./verbs.js");

let exitCode: number = EXIT.ok;
const exitWith = (code: number) => {
  exitCode = code;
};

const program = new Command("tenax")
  .description("An AI agent that you can leave alone with a long job.")
  .version(VERSION)
  .exitOverride();

const taskCommand = (usage: string, description: string) =>
  program.command(usage).description(description).option("--json", "print JSON");

program
  .command("init")
  .description("find a model, or set up a local one, and write tenax.toml")
  .option("--model <name>", "the model to use at the provider or server that is found")
  .option("--server <url>", "take a model of this server or gateway")
  .option("--local [source]", "run an open model under llama.cpp: Tenax's choice, or a GGUF file or its address")
  .option("--force", "replace a settings file that has a model, keeping a copy")
  .action(async (options) => exitWith(await (await import("./init.js")).init(process.env, options)));

program
  .command("doctor")
  .description("check the settings, each model, Temporal, the sandbox, the browser and MCP servers, and name each fix")
  .option("--json", "print JSON")
  .action(async (options) => exitWith(await (await import("./doctor.js")).doctor(options)));

program
  .command("serve")
  .description("run the API, the worker and, unless TEMPORAL_ADDRESS is set, Temporal")
  .option("--no-worker", "leave the work to `tenax worker`")
  .option("--port <port>", "the API's port")
  .action(async (options) => {
    const environment = { ...process.env, TENAX_PORT: options.port ?? process.env.TENAX_PORT };
    exitWith(await (await serving()).serve(await settings(environment), options));
  });

program
  .command("worker")
  .description("run a worker alone")
  .action(async () => exitWith(await (await serving()).work(await settings())));

withTaskOptions(taskCommand("run <prompt>", 'run a task to its end; "-" reads the prompt from standard input'))
  .option("--key <key>", "an idempotency key: the same one again gives the same task")
  .option("-d, --detach", "print the task's id and leave it running")
  .addHelpText(
    "after",
    "\nExit: 0 completed, 1 failed or cancelled, 2 bad usage or set-up, 3 blocked, 4 needs a person.",
  )
  .action(async (prompt, options) => exitWith(await (await following()).run(await settings(), prompt, options)));

taskCommand("ls", "list tasks, newest first")
  .option("--status <status>", "only these; may be repeated", collect)
  .option("--label <name:value>", "only with these; may be repeated", collect)
  .option("--search <words>", "only with all these words in the prompt or the id")
  .option("--limit <count>", "at most this many", "30")
  .action(async (options) => exitWith(await (await import("./list.js")).list(options)));

taskCommand("show <id>", "show a task's plan, answer and files").action(async (id, options) =>
  exitWith(await (await verbs()).show(await settings(), id, options)),
);

taskCommand("watch <id>", "follow a task to its end, and run it if no server does").action(async (id, options) =>
  exitWith(await (await following()).watch(await settings(), id, options)),
);

taskCommand("send <id> <text>", "steer a running task, or reopen an ended one").action(async (id, text, options) =>
  exitWith(await (await verbs()).send(await settings(), id, text, options)),
);

taskCommand("answer <id> [text]", "answer a task's question, or approve or deny its call")
  .option("--item <id>", "which one, if it waits for several")
  .addOption(new Option("--approve", "allow the call").conflicts("deny"))
  .addOption(new Option("--always", "allow the call, and its like for the rest of the task").conflicts("deny"))
  .option("--budget <limits>", "new totals for a task that asks for more, such as turns=100,usd=5", join)
  .option("--step <title>", "approve a plan with these steps in place of its own, in order; may be repeated", collect)
  .option("--deny", "refuse the call; the text is the reason")
  .action(async (id, text, options) => exitWith(await (await verbs()).answer(await settings(), id, text, options)));

taskCommand("cancel [id]", "stop a task and all that it runs")
  .option("--label <name:value>", "in place of an id: every task with these labels; may be repeated", collect)
  .action(async (id, options) => exitWith(await (await verbs()).cancel(await settings(), id, options)));

taskCommand("pause <id>", "let nothing new start until the task is resumed").action(async (id, options) =>
  exitWith(await (await verbs()).control(await settings(), options, (client) => client.pause(id))),
);

taskCommand("retry <id> <step>", "run a step again that did not complete").action(async (id, step, options) =>
  exitWith(await (await verbs()).control(await settings(), options, (client) => client.retryStep(id, step))),
);

taskCommand("skip <id> <step>", "go on without a step, stopping it if it runs").action(async (id, step, options) =>
  exitWith(await (await verbs()).control(await settings(), options, (client) => client.skipStep(id, step))),
);

taskCommand("replan <id> [text]", "ask for a new plan, and say what to change").action(async (id, text, options) =>
  exitWith(await (await verbs()).control(await settings(), options, (client) => client.replan(id, text))),
);

taskCommand("resume <id>", "go on with a paused, blocked, failed or cancelled task").action(async (id, options) =>
  exitWith(await (await verbs()).control(await settings(), options, (client) => client.resume(id))),
);

program
  .command("rm <ids...>")
  .description("stop tasks, and remove them with their files")
  .action(async (ids) => exitWith(await (await verbs()).remove(await settings(), ids)));

program
  .command("agents")
  .description("list the agents' profiles, and name those that are broken")
  .option("--json", "print JSON")
  .action(async (options) => exitWith(await (await import("./agents.js")).listAgents(await settings(), options)));

program
  .command("web")
  .description("print a link that opens the web page, signed in; it works for a day")
  .option("--token <name>", "signed in with this named token, and so in its role")
  .addOption(
    new Option("--no-admin", "for a guest, who steers every task, and may not change the set-up").conflicts("token"),
  )
  .action(async (options) => exitWith(await (await import("./web.js")).printLink(await settings(), options)));

const servers = program.command("mcp").description("add, list, remove and log in to MCP servers");

servers
  .command("add <name> <url-or-command...>")
  .description("add a server and try it; put -- before a command that has options")
  .option("-e, --env <NAME=value>", "a variable for the program; may be repeated", collect)
  .option("-H, --header <Name: value>", "a header for the URL; may be repeated", collect)
  .addOption(new Option("-t, --transport <kind>").choices(["stdio", "http", "streamable-http", "sse"]))
  .option("--timeout <seconds>", "how long a call may stay silent")
  .option("--shared", "one session for all tasks, for a server that cannot run twice")
  .option("--no-check", "do not start or reach it now")
  .showHelpAfterError("Put -- before the command, as in: tenax mcp add NAME -- npx -y PACKAGE")
  .action(async (name, words, options) => exitWith(await (await mcp()).add(await settings(), name, words, options)));

servers
  .command("ls [name]")
  .description("reach each server, and show its tools or its fault")
  .option("--json", "print JSON")
  .action(async (name, options) => exitWith(await (await mcp()).list(await settings(), name, options)));

for (const [usage, description, verb] of [
  ["rm <name>", "remove a server, and its login", "remove"],
  ["login <name>", "log in to a server with OAuth", "logIn"],
  ["logout <name>", "forget a server's tokens", "logOut"],
] as const) {
  servers
    .command(usage)
    .description(description)
    .action(async (name) => exitWith(await (await mcp())[verb](await settings(), name)));
}

servers
  .command("serve")
  .description("be an MCP server on standard input and output, for another agent to hand tasks to")
  .option("--tools", "also offer Tenax's own tools, such as its shell")
  .action(async (options) => exitWith(await (await import("./mcp-serve.js")).serveMcp(await settings(), options)));

// A command that is declared above starts sooner without the rest.
if (!program.commands.some((command) => command.name() === process.argv[2])) {
  (await import("./more-commands.js")).addMoreCommands(program, exitWith);
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
  const isUsage =
    error instanceof SetupError || error instanceof Refusal || (error instanceof ApiError && error.status < 500);
  say(`tenax: ${printable(messageOf(isUsage ? error : rootCause(error)))}`);
  if (!isUsage && process.env.TENAX_LOG === "debug") console.error(error);
  return isUsage ? EXIT.usage : EXIT.failed;
}

// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") throw error;
  });
}
await program.parseAsync().catch((error) => exitWith(report(error)));
// A worker that could not reach its server to say goodbye would keep the process alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
process.exit(exitCode);
