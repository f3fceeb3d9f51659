export function PlanStrip() {
  return null;
}
