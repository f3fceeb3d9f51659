import { type AgentProfile, DEFAULT_COLLECTION } from "../core/agents.js";
import { messageOf } from "../core/errors.js";
import type { Finding } from "../core/findings.js";
import { createRedactor } from "../core/secrets.js";
import { count } from "../core/text.js";
import { Knowledge } from "../knowledge/knowledge.js";
import { Embedder } from "../model/embeddings.js";
import type { EmbeddingSettings } from "../settings/knowledge.js";
import { createLog } from "../settings/log.js";
import type { Settings } from "../settings/settings.js";

const PATIENCE_MS = 60_000;

/** `open` is that of the server in this process. */
export async function checkKnowledge(
  settings: Settings,
  profiles: AgentProfile[],
  open?: Knowledge,
): Promise<Finding[]> {
  const redact = createRedactor(settings.secrets);
  const { embeddings } = settings.knowledge;
  const findings: Finding[] = [];
  const knowledge = open ?? new Knowledge(settings, redact, createLog("silent", redact));
  try {
    const { passages, pending } = await knowledge.status();
    const waiting = `, ${pending} not embedded yet. A running server embeds them, and so does \`tenax knowledge add\`.`;
    const text = count(passages, "passage") + (pending > 0 ? waiting : embeddings ? "" : ", searched by full text");
    if (passages > 0) findings.push({ subject: "knowledge", level: pending > 0 ? "warning" : "ok", text });
    for (const { file, knowledge: names } of profiles) {
      for (const name of names.filter((each) => each !== DEFAULT_COLLECTION && !each.includes("*"))) {
        if (await knowledge.hasAny([name])) continue;
        const fix = `Mend the name, or run \`tenax knowledge add PATH --collection ${name}\`.`;
        findings.push({
          subject: "knowledge",
          level: "warning",
          text: `${file}: the collection ${name} has no documents. ${fix}`,
        });
      }
    }
  } catch (error) {
    findings.push({ subject: "knowledge", level: "problem", text: messageOf(error) });
  } finally {
    if (!open) await knowledge.close();
  }
  if (embeddings) findings.push(await checkEmbeddings(embeddings, settings));
  return findings.map((finding) => ({ ...finding, text: redact(finding.text) }));
}

async function checkEmbeddings(model: EmbeddingSettings, settings: Settings): Promise<Finding> {
  const subject = "embeddings";
  const embedder = new Embedder(model, settings);
  try {
    const [vector] = await embedder.embed("query", ["Is it working?"], AbortSignal.timeout(PATIENCE_MS));
    if (!vector) throw new Error(`${embedder.description} gave an empty vector.`);
    return { subject, level: "ok", text: `${embedder.description}, ${vector.length} dimensions` };
  } catch (error) {
    const fix = "Until [knowledge.embeddings] works, search is by full text alone.";
    return { subject, level: "problem", text: `${messageOf(error)} ${fix}` };
  } finally {
    await embedder.close();
  }
}
