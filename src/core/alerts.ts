// An alert, in the one form that every sender's is brought into.

export const ALERT_SOURCES = { alertmanager: "Alertmanager", hertzbeat: "HertzBeat" } as const;
export type AlertSource = keyof typeof ALERT_SOURCES;

/** Every task that an alert started has this label, with the source as its value. */
export const ALERT_LABEL = "alert";

export interface Alert {
  /** A digest of its fingerprint and its start, so that a later firing has another. */
  key: string;
  source: AlertSource;
  /** A digest of the sender's group. */
  group: string;
  isResolved: boolean;
  startsAt: string;
  endsAt?: string;
  labels: Record<string, string>;
  annotations: Record<string, string>;
  /** How many more its sender said that it had cut from the notification. */
  cutBySender?: number;
}

/** What became of one notification's alerts. */
export interface AlertReceipt {
  /** The tasks that have them, or had. */
  tasks: string[];
  new: number;
  repeated: number;
  resolved: number;
  /** Resolutions of alerts that never came. */
  unknown: number;
  /** They wait for room under a cap. */
  held: number;
  /** They belong to a task that had no room to quote them. */
  notQuoted: number;
}

/** Whether a task with these labels has a monitoring system's text for its request, and no person's. */
export const isFromAlert = (labels: Record<string, string> = {}): boolean =>
  Object.hasOwn(ALERT_SOURCES, labels[ALERT_LABEL] ?? "");
