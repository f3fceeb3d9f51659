// What HertzBeat's default webhook sends. While an alert fires, that is not JSON: a comma is left over.

const SEVERITIES = { critical: "❤️ Critical", warning: "💛 Warning", info: "💚 Info" };

const timeOf = (time) => (time ? new Date(time).toISOString().slice(0, 19).replace("T", " ") : undefined);

/** 1.7 sends no Authorization header. */
export async function notify({ hookUrl, hookAuthType, hookAuthToken }, alert, isOld) {
  if (new URL(hookUrl).hostname !== "127.0.0.1") throw new Error("The fake posts only to 127.0.0.1.");
  const { status, labels, content, triggerTimes } = alert;
  const times = { startAt: timeOf(alert.startAt), activeAt: timeOf(alert.activeAt), endAt: timeOf(alert.endAt) };
  const notification = {
    status,
    commonLabels: { severity: SEVERITIES[labels.severity] ?? "Unknown", alertName: labels.alertname },
    alerts: [{ index: 1, labels, content, triggerTimes, ...times }],
    commonAnnotations: {},
  };
  const body = JSON.stringify(notification, null, 2).replace(/("activeAt": ".*")\n/, "$1,\n");
  const authorization = hookAuthType && !isOld && { authorization: `${hookAuthType} ${hookAuthToken}` };
  await fetch(hookUrl, { method: "POST", headers: { "content-type": "application/json", ...authorization }, body });
}
