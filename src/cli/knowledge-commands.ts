import { Option } from "commander";
import { SEARCH_WAYS } from "../core/knowledge.js";
import { type AddCommands, settings } from "./command.js";

const verbs = () => import("./knowledge.js");

export const addKnowledgeCommands: AddCommands = (program, exitWith) => {
  const knowledge = program.command("knowledge").description("keep the runbooks and documents that tasks draw on");
  const command = (usage: string, description: string, collection = "only in this collection") =>
    knowledge
      .command(usage)
      .description(description)
      .option("--collection <name>", collection)
      .option("--json", "print JSON");

  command("add <paths...>", "add files and folders, or follow their changes", 'where they go; default: "default"')
    .option("--no-wait", "leave embedding to the server")
    .action(async (paths, options) => exitWith(await (await verbs()).add(await settings(), paths, options)));

  command("search <words...>", "find passages, best first")
    .option("--limit <number>", "at most so many", "5")
    .addOption(new Option("--by <way>", "default: both").choices(SEARCH_WAYS))
    .action(async (words, options) =>
      exitWith(await (await verbs()).search(await settings(), words.join(" "), options)),
    );

  command("ls", "list the documents").action(async (options) =>
    exitWith(await (await verbs()).list(await settings(), options)),
  );

  command("rm <documents...>", "remove documents by id, title, file or folder; the files stay").action(
    async (names, options) => exitWith(await (await verbs()).remove(await settings(), names, options)),
  );
};
