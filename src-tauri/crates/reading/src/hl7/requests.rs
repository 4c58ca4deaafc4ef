//! Between a message's terms and the archive's.

use archive::{Identifier, NewOrder, OrderControl, Person, Request};
use exchange::hl7 as wire;

pub(super) fn to_archive(request: wire::Request) -> Request {
    match request {
        wire::Request::Order(order) => Request::Order(Box::new(new_order(*order))),
        wire::Request::Update(updated) => Request::Update(person(updated)),
        wire::Request::Merge { former, into } => {
            Request::Merge { former: former.into_iter().map(identifier).collect(), into: person(into) }
        }
    }
}

fn new_order(order: wire::Order) -> NewOrder {
    NewOrder {
        control: match order.control {
            wire::OrderControl::New => OrderControl::New,
            wire::OrderControl::Change => OrderControl::Change,
            wire::OrderControl::Cancel => OrderControl::Cancel,
        },
        person: person(order.person),
        placer: order.placer,
        filler: order.filler,
        accession: order.accession,
        usual_accession: order.usual_accession,
        procedure: order.procedure,
        indication: order.indication,
        urgent: order.urgent,
        referrer: order.referrer,
        ward: order.ward,
        echo: order.echo,
    }
}

fn person(wire::Person { identifiers, name, birth_date, sex }: wire::Person) -> Person {
    Person { identifiers: identifiers.into_iter().map(identifier).collect(), name, birth_date, sex }
}

fn identifier(wire::Identifier { id, issuer, universal_issuer, kind }: wire::Identifier) -> Identifier {
    Identifier { identifier: id, issuer, universal_issuer, kind }
}

pub(super) fn to_wire(Person { identifiers, name, birth_date, sex }: Person) -> wire::Person {
    let identifier = |Identifier { identifier, issuer, universal_issuer, kind }| wire::Identifier {
        id: identifier,
        issuer,
        universal_issuer,
        kind,
    };
    wire::Person { identifiers: identifiers.into_iter().map(identifier).collect(), name, birth_date, sex }
}
