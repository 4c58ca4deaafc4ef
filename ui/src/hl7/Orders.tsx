import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { call, failedWith } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Order, OrderStudy } from "../api/types";
import { Confirm } from "../common/Confirm";
import { DialogBody } from "../common/Dialog";
import { capitalised, day, doctorName, localMoment } from "../common/format";
import { IconButton } from "../common/IconButton";
import { Problem } from "../common/Note";
import { Person } from "./Person";

export function Orders() {
  const [query, setQuery] = useState({ search: "", all: false });
  const { data, error } = useAnswer("orders", { query }, { keepLast: true });
  return (
    <>
      <DialogBody>
        <input
          name="order-search"
          aria-label="Find an order"
          placeholder="Accession number or patient ID"
          value={query.search}
          onChange={({ target }) => setQuery({ ...query, search: target.value })}
        />
        <Problem error={error} />
        {data?.orders.length === 0 && (
          <p className="quiet">
            {query.search.trim() || query.all ? "No order was found." : "No order is waiting for images or for you."}
          </p>
        )}
        <ul className="orders">
          {data?.orders.map((order) => (
            <OrderItem key={order.id} order={order} />
          ))}
        </ul>
      </DialogBody>
      <footer>
        <span className="quiet">{data?.more && "There are older orders too. Search for one."}</span>
        <label className="check">
          <input
            type="checkbox"
            checked={query.all}
            onChange={({ target }) => setQuery({ ...query, all: target.checked })}
          />
          Show matched and cancelled orders
        </label>
      </footer>
    </>
  );
}

function OrderItem({ order }: { order: Order }) {
  const [deleting, setDeleting] = useState(false);
  const { accession, procedure, indication, ward, referrer } = order;
  const facts = [accession && `Acc. ${accession}`, procedure, indication, ward, referrer && doctorName(referrer)];
  return (
    <li>
      <div className="line">
        <Person patient={order.patient} />
        {order.urgent && <span className="failed">Urgent</span>}
        <strong
          className={order.doubtful ? "doubtful" : "quiet"}
          title={`From ${order.sender}, ${localMoment(order.received_at)}`}
        >
          {capitalised(order.state)}
        </strong>
        <IconButton icon={Trash2} label="Delete this order" onClick={() => setDeleting(true)} />
      </div>
      <p className="quiet">{facts.filter(Boolean).join(" · ")}</p>
      {order.studies.map((study) => (
        <StudyItem key={study.study} order={order} study={study} />
      ))}
      {deleting && (
        <Confirm
          title="Delete this order?"
          verb="Delete"
          action={() => call("delete_order", { order: order.id })}
          onClose={() => setDeleting(false)}
        >
          <Person patient={order.patient} />
          <p>It is removed from this workstation only. Its images stay, and {order.sender} is not told.</p>
        </Confirm>
      )}
    </li>
  );
}

function relation({ link, difference, date }: OrderStudy, { state }: Order): string {
  const images = date ? `The images of ${day(date)}` : "Undated images";
  switch (link) {
    case "mismatched":
      return `${images} have this accession number, but differ in the patient’s ${difference}.`;
    case "matched":
      return state === "cancelled" ? `${images} were taken for this order.` : `${images} belong to this order.`;
    case "apart":
      return `${images} are kept apart from this order.`;
    case "offered":
      return `${images} have this patient ID and no order.`;
  }
}

function StudyItem({ order, study }: { order: Order; study: OrderStudy }) {
  const [vouching, setVouching] = useState(false);
  const pair = { order: order.id, study: study.study };
  const { mutate, error } = useMutation({ mutationFn: (action: () => Promise<unknown>) => action() });
  async function match() {
    try {
      await call("match_order", { ...pair, same_patient: false });
    } catch (error) {
      if (!failedWith(error, "different_patients")) throw error;
      setVouching(true);
    }
  }
  return (
    <div className="ordered-study">
      <div className="line">
        <div>
          <p>{relation(study, order)}</p>
          <Person patient={study.patient} />
        </div>
        {study.link !== "matched" && <button onClick={() => mutate(match)}>Match</button>}
        {(study.link === "matched" || study.link === "mismatched") && (
          <button onClick={() => mutate(() => call("part_order", pair))}>Keep apart</button>
        )}
      </div>
      <Problem error={error} />
      {vouching && (
        <Confirm
          title="Are these one person?"
          verb="They are one person"
          action={() => call("match_order", { ...pair, same_patient: true })}
          onClose={() => setVouching(false)}
        >
          <p>
            The order: <Person patient={order.patient} />
          </p>
          <p>
            The images: <Person patient={study.patient} />
          </p>
          <p>The report of these images will go to the record of the order’s patient.</p>
        </Confirm>
      )}
    </div>
  );
}
