export function TaskHeader() {
  return null;
}
