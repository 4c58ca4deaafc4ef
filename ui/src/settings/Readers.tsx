import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { call } from "../api/commands";
import { useAnswer } from "../api/queries";
import type { Account } from "../api/types";
import { DialogBody } from "../common/Dialog";
import { Form, Input, Select } from "../common/Form";
import { Link } from "../common/Link";
import { Note, Problem } from "../common/Note";
import { Table } from "../common/Table";

const ROLES = { none: "No role", trainee: "Trainee", attending: "Attending" };

export function Readers() {
  const staff = useAnswer("staff", undefined).data;
  const [edited, setEdited] = useState<Account>();
  const save = useMutation({ mutationFn: (account: Account) => call("save_account", { account }) });
  if (!staff) return null;

  const { own, accounts, may_manage } = staff;
  const form = edited ?? own;
  function change(part: Partial<Account>) {
    save.reset();
    setEdited({ ...form, ...part });
  }
  return (
    <Form onSubmit={() => save.mutate(form)}>
      <DialogBody>
        <p>
          You are the account that you logged in with. A trainee signs only preliminary reports. Once there is an
          attending, so does an account with no role, and only attendings can change this list.
        </p>
        <Table columns={["Account", "Name", "Role"]}>
          {[own, ...accounts.filter(({ account }) => account !== own.account)].map((each) => (
            <tr key={each.account}>
              <td>
                {may_manage ? <Link onClick={() => change(each)}>{each.account}</Link> : each.account}
                {each === own && " (you)"}
              </td>
              <td>{each.name}</td>
              <td>{ROLES[each.role ?? "none"]}</td>
            </tr>
          ))}
        </Table>
        {may_manage && (
          <div className="fields">
            <Input
              label="Account"
              name="account"
              required
              value={form.account}
              onChange={(account) => change({ account })}
            >
              As the operating system calls it.
            </Input>
            <Input label="Reader’s name" name="reader" required value={form.name} onChange={(name) => change({ name })}>
              Signs reports and stands in the audit log.
            </Input>
            <label>
              Role
              <Select
                value={form.role ?? "none"}
                options={ROLES}
                onChange={(role) => change({ role: role === "none" ? null : role })}
              />
            </label>
          </div>
        )}
        <Problem error={save.error} />
      </DialogBody>
      {may_manage && (
        <footer>
          {save.isSuccess && <Note kind="info">Saved</Note>}
          <button type="button" onClick={() => change({ account: "", name: "", role: "trainee" })}>
            New
          </button>
          <button className="primary">Save</button>
        </footer>
      )}
    </Form>
  );
}
