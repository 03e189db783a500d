// All the advance reservations.
import { reservationsCard } from "../parts/reservations.js";

export async function reservationsPage({ address, reader }) {
  return { title: "Reservations", parts: [reservationsCard(address, await reader.get("reservations"))] };
}
