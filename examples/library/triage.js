// A workflow of your own, which hands one step to Tenax. workflow.js runs it.
import { runTask } from "tenax/workflow";

export async function triage(ticket) {
  const { status, reason, output } = await runTask({
    prompt: "Say which team should take the ticket in ticket.txt.",
    files: [{ path: "ticket.txt", content: ticket }],
    outputSchema: { type: "object", properties: { team: { enum: ["billing", "shipping"] } }, required: ["team"] },
  });
  return status === "completed" ? `Sent to ${output.team}.` : `Left for a person: ${reason}`;
}
