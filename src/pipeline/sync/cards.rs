//! Telling the other machines, and `deja status`, who has exchanged when.

use std::collections::BTreeMap;

use anyhow::Result;

use super::cipher::MachineId;
use super::courier::Occasion;
use super::exchange::Exchange;
use super::format::{Card, Header};
use super::memory::{Content, Fate, Part};
use super::pairing::clean_name;
use super::{Machine, Status};
use crate::model::Time;
use crate::pipeline::state::Shared;

/// With nothing to exchange, a machine still says this often that it is there.
const CARD_INTERVAL: i64 = 60 * Time::MINUTE;

impl Exchange<'_> {
    fn cards(&self) -> BTreeMap<MachineId, &Card> {
        let mut cards: BTreeMap<MachineId, &Card> = BTreeMap::new();
        for (file, known) in &self.memory.files {
            if let Content::Card(card) = &known.content
                && cards
                    .get(&file.machine)
                    .is_none_or(|other| other.time < card.time)
            {
                cards.insert(file.machine, card);
            }
        }
        cards
    }

    pub fn is_card_due(&self, occasion: Occasion) -> bool {
        let interval = match occasion {
            Occasion::Asked => Time::MINUTE,
            Occasion::Written | Occasion::Routine => CARD_INTERVAL,
        };
        self.cards().get(&self.me).is_none_or(|card| {
            (self.now.0 - card.time.0).abs() >= interval || card.name != self.pairing.name()
        })
    }

    pub fn write_card(&mut self) -> Result<()> {
        let earlier = self.own_files(|content| matches!(content, Content::Card(_)));
        let card = Card {
            name: self.pairing.name(),
            time: self.now,
        };
        self.write(&Header::Card(card.clone()), &(), Content::Card(card))?;
        earlier.into_iter().try_for_each(|file| self.remove(file))
    }

    pub fn tell_status(&self, last_exchange: Time) -> Result<()> {
        let mut cards = self.cards();
        cards.remove(&self.me);
        let others = cards.values().map(|card| Machine {
            name: clean_name(&card.name),
            is_this: false,
            last_exchange: card.time,
        });
        let mut machines: Vec<_> = others.collect();
        machines.sort_by_key(|machine| std::cmp::Reverse(machine.last_exchange));

        let mut unreadable = self.unlisted.clone();
        for (file, known) in &self.memory.files {
            if let Content::Unreadable
            | Content::Part(Part {
                fate: Fate::Unreadable,
                ..
            }) = known.content
            {
                unreadable.push(self.pairing.folder.path_of(*file));
            }
        }
        Status::update(&self.context.data, |status| {
            let earlier = status.machines.first().map(|this| this.last_exchange);
            let this = Machine {
                name: self.pairing.name(),
                is_this: true,
                last_exchange: last_exchange.max(earlier.unwrap_or_default()),
            };
            status.machines = [vec![this], machines].concat();
            status.unreadable = unreadable;
            status.locked = self.locked.clone();
        })
    }
}
