export function PlanPane() {
  return null;
}
