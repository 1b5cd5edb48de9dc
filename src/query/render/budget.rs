//! Fitting headed lists into a budget, so that no list crowds out the others.

use crate::text::frame;

pub struct Section<T> {
    pub heading: &'static str,
    /// How many lines it gets before any section gets more.
    pub share: usize,
    /// The most important first, each with what it rests on.
    pub lines: Vec<(String, T)>,
}

/// A framed block of at most `bytes` bytes, and what its lines rest on. None if it has no line.
pub fn fit<T>(sections: Vec<Section<T>>, bytes: usize) -> Option<(String, Vec<T>)> {
    let taken = share_out(&sections, bytes.saturating_sub(frame::BLOCK_OVERHEAD));
    let mut body = String::new();
    let mut grounds = Vec::new();
    for (section, taken) in sections.into_iter().zip(taken) {
        if taken == 0 {
            continue;
        }
        body += section.heading;
        body.push('\n');
        for (line, ground) in section.lines.into_iter().take(taken) {
            body += &format!("- {line}\n");
            grounds.push(ground);
        }
    }
    if body.is_empty() {
        return None;
    }
    Some((frame::block(&body), grounds))
}

/// How many lines of each section fit into `room` bytes, when they take their shares in turn.
fn share_out<T>(sections: &[Section<T>], mut room: usize) -> Vec<usize> {
    let mut taken = vec![0; sections.len()];
    loop {
        let room_before = room;
        for (section, taken) in sections.iter().zip(&mut taken) {
            for (line, _) in section.lines.iter().skip(*taken).take(section.share) {
                let heading = if *taken == 0 {
                    section.heading.len() + "\n".len()
                } else {
                    0
                };
                let Some(left) = room.checked_sub(heading + line.len() + "- \n".len()) else {
                    break;
                };
                room = left;
                *taken += 1;
            }
        }
        if room == room_before {
            break;
        }
    }
    taken
}
