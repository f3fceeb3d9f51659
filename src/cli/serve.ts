import { once } from "node:events";
import { type Running, startLoneWorker, startServer } from "../app.js";
import { messageOf } from "../core/errors.js";
import { describeModel } from "../settings/models.js";
import { noModelAdvice, type Settings } from "../settings/settings.js";
import { placeOf } from "../store/dialect.js";
import { takingOverHome } from "./connection.js";
import { codeOfSignal, EXIT, onInterrupt } from "./exit.js";
import { print, say } from "./terminal.js";

export async function serve(settings: Settings, { worker }: { worker: boolean }): Promise<number> {
  const server = await takingOverHome(settings, () => startServer(settings, { worker, say }));
  const { home } = settings;
  return stayUp("Tenax is ready.", settings, server, {
    // On a full disk no link can be stored, and the page asks for the token.
    "Web page": await server.signInLink().catch(() => server.url),
    API: `${server.url}  (described at /openapi.json)`,
    Token:
      settings.server.token === server.token
        ? "as set in TENAX_TOKEN or the settings file"
        : `in ${home.file("token")}`,
    "Temporal UI": server.temporalUiUrl,
    Temporal: server.temporalAddress,
  });
}

export async function work(settings: Settings): Promise<number> {
  const worker = await startLoneWorker(settings);
  return stayUp("The worker is ready.", settings, worker, {
    Metrics: worker.url && `${worker.url}/metrics`,
    Temporal: settings.temporal.address,
  });
}

async function stayUp(
  heading: string,
  settings: Settings,
  { sandbox, broken, drain, stop }: Running,
  addresses: Record<string, string | undefined>,
): Promise<number> {
  const { model, home, notices, databaseUrl, temporal } = settings;
  const interrupted = onInterrupt();
  const facts = {
    ...addresses,
    Worker: sandbox ? `running, with the ${sandbox.kind} sandbox` : "none: start one with `tenax worker`",
    Model: sandbox && model && describeModel(model),
    Database: databaseUrl
      ? `PostgreSQL at ${placeOf(databaseUrl)}`
      : temporal.address && "this home's own, as TENAX_DATABASE_URL is not set",
    Home: home.path,
  };
  const lines = Object.entries(facts).flatMap(([name, value]) => (value ? `  ${name.padEnd(12)} ${value}` : []));
  for (const notice of notices) say(notice);
  print([heading, ...lines].join("\n"));
  if (sandbox && !model) print(noModelAdvice(settings));
  if (sandbox?.asksFirst) print("No sandbox works here, so each command waits for your approval. Install bubblewrap.");

  const code = await Promise.race([
    interrupted.then(async (signal) => {
      if (signal === codeOfSignal("SIGTERM")) await Promise.race([drain(), once(process, "SIGINT")]);
      return EXIT.ok;
    }),
    broken.then((error) => {
      say(`tenax: the worker broke: ${messageOf(error)}`);
      return EXIT.failed;
    }),
  ]);
  await stop();
  return code;
}
