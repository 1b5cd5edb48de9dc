use super::*;

/// How many lines were removed and added.
fn changed(old: &str, new: &str) -> [usize; 2] {
    let TokenDiff { old, new } = diff(old, new);
    [old, new].map(|side| marked_lines(&side).count())
}

#[test]
fn layout_is_no_change() {
    for (before, after) in [
        (
            "let height=gauge.read(port,'Dover',datum)",
            "let height = gauge\n    .read(\n        port,\n        \"Dover\",\n        datum,\n    );",
        ),
        (
            "// The gauge at Dover reports feet and not metres.",
            "// The gauge at Dover reports\r\n// feet and not metres.\r\n",
        ),
        (
            "|port|height|\n|-|-|",
            "| port | height |\n| ---- | ------ |",
        ),
        (
            "多佛的UTC潮位以英尺为单位",
            "\u{feff}多佛的 UTC 潮位以英尺为单位",
        ),
    ] {
        assert_eq!(changed(before, after), [0, 0], "{before}");
    }
}

#[test]
fn an_operator_a_number_or_a_dropped_condition_is_a_change() {
    let program = |condition| format!("read(gauge, port)\nif {condition} {{\n  warn(harbour)\n}}");
    for condition in [
        "height <= limit * 2",
        "height > limit * 2",
        "height < limit / 2",
        "height < limit * 3",
        "height < limit",
    ] {
        let found = changed(&program("height < limit * 2"), &program(condition));
        assert_eq!(found, [1, 1], "{condition}");
    }
}

#[test]
fn a_common_line_is_found_only_where_its_neighbours_are() {
    let file = of("open(ebb, gauge)\nlog(port, height)\nopen(flood, buoy)\nlog(port, height)");
    let matches = Finder::new(&file).matches(&of("open(flood, buoy)\nlog(port, height)"));
    let lines: Vec<_> = matches.iter().map(|found| found.line).collect();
    assert_eq!(lines, [2, 3]);
}

#[test]
fn a_small_edit_is_found_within_its_line() {
    let file = of("return height - port.datum + surge");
    let matches = Finder::new(&file).matches(&of("height - port.datum"));
    assert!(
        matches!(&matches[..], [found] if !found.has_start && !found.has_end && found.is_all_of_other)
    );
}

#[test]
fn only_the_lines_near_a_change_are_kept() {
    let table: String = (0..500).map(|day| format!("tide({day}, high)\n")).collect();
    let TokenDiff { old, new } = diff(&table, &table.replace("(250, high", "(250, low"));
    assert_eq!([lines(&old).count(), lines(&new).count()], [7, 7]);
}

#[test]
fn text_that_repeats_itself_gives_no_more_matches_than_it_has_room_for() {
    let zeroes = of(&"0, 0, 0, 0,\n".repeat(5000));
    assert!(Finder::new(&zeroes).matches(&zeroes).len() <= 4 * 5000);
}
