import { useRoute } from "wouter";
import { EvaluationList } from "./list";
import { Report } from "./report";

export default function EvaluationsScreen() {
  const [isReport, params] = useRoute("/evaluations/:id");
  return isReport ? <Report key={params.id} id={params.id} /> : <EvaluationList />;
}
