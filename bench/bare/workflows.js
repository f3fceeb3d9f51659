import { proxyActivities } from "@temporalio/workflow";

const { empty } = proxyActivities({ startToCloseTimeout: "1m", heartbeatTimeout: "3s" });

export async function emptyTurns(turns) {
  for (let turn = 0; turn < turns; turn++) {
    await empty();
    await empty();
  }
}
