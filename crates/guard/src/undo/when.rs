//! Times as people type them.

use std::sync::LazyLock;

use base::messages::{Text, one_line};
use jiff::civil::{Date, Time};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use regex::{Captures, Regex};

/// Brings other ways of saying it to the few that are read below. Longer words come first.
#[rustfmt::skip]
const SYNONYMS: &[(&str, &str)] = &[
    ("现在", "now"), ("前天", "-2 "), ("昨晚", "-1 evening "), ("昨天", "-1 "), ("今早", "-0 morning "), ("今天", "-0 "),
    ("last night", "-1 evening "), ("yesterday", "-1 "), ("today", "-0 "), ("this ", "-0 "), ("last week", "1 week ago"),
    ("凌晨", " morning "), ("早上", " morning "), ("上午", " morning "), ("中午", " noon "),
    ("下午", " afternoon "), ("晚上", " evening "), ("半小时", "30 minutes"), ("half an hour", "30 minutes"),
    ("个小时", " hours "), ("小时", " hours "), ("分钟", " minutes "), ("秒", " seconds "), ("星期", "周"),
    ("周一", "monday "), ("周二", "tuesday "), ("周三", "wednesday "), ("周四", "thursday "), ("周五", "friday "),
    ("周六", "saturday "), ("周日", "sunday "), ("周天", "sunday "), ("天", " days "), ("周", " weeks "), ("以前", " ago"),
    ("之前", " ago"), ("前", " ago"), ("一", "1"), ("两", "2"), ("三", "3"), ("年", "-"), ("月", "-"), ("日", " "), ("号", " "),
    ("点半", ":30"), ("点", ":"), ("分", ""), ("：", ":"), ("/", "-"), ("an hour", "1 hour"), ("a minute", "1 minute"),
    ("a day", "1 day"), ("a week", "1 week"), ("last ", ""), (" at ", " "),
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const NOON: i8 = 12;
const EVENING: i8 = 18;

static DAY_AND_TIME: LazyLock<Regex> = LazyLock::new(|| {
    let day = r"-(?<back>\d)|(?<weekday>[a-z]+day)|((?<year>\d{4})-)?(?<month>\d\d?)-(?<day>\d\d?)";
    let clock = r"(?<hour>\d\d?)(:(?<minute>\d\d?)?(:(?<second>\d\d))?)? ?(?<half>am|pm)?";
    Regex::new(&format!(r"^({day})?[ t]?(?<part>morning|noon|afternoon|evening)? ?({clock})?$")).expect("it is valid")
});

/// The last instant that `typed` can mean: "yesterday" is the end of that day. A bare time of day is the latest such.
pub fn parse_time(typed: &str, now: &ZonedDateTime) -> Result<Timestamp, Text> {
    let read = || {
        if let Ok(exact) = typed.trim().parse() {
            return Some(exact);
        }
        let translated = SYNONYMS.iter().fold(typed.to_lowercase(), |text, (from, to)| text.replace(from, to));
        let text = translated.split_whitespace().collect::<Vec<_>>().join(" ");
        if text == "now" {
            return Some(now.timestamp());
        }
        if let Ok(span) = text.parse::<Span>() {
            return Some(now.checked_sub(span.abs()).ok()?.timestamp());
        }
        let parts = DAY_AND_TIME.captures(&text).filter(|_| !text.is_empty())?;
        let time = time_of_day(&parts)?;
        let today = now.date();
        let latest_such = if time > now.time() && !is_this_minute(time, now) { today.yesterday().ok()? } else { today };
        let has_day = ["back", "weekday", "day"].iter().any(|name| parts.name(name).is_some());
        let date = if has_day { date(&parts, today)? } else { latest_such };
        Some(date.to_datetime(time).to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
    };
    read().ok_or_else(|| text!(history::bad_time, time = one_line(typed)))
}

fn is_this_minute(time: Time, now: &ZonedDateTime) -> bool {
    (time.hour(), time.minute()) == (now.hour(), now.minute())
}

fn number<T: std::str::FromStr>(parts: &Captures, name: &str) -> Option<T> {
    parts.name(name)?.as_str().parse().ok()
}

fn date(parts: &Captures, today: Date) -> Option<Date> {
    if let Some(back) = number::<i8>(parts, "back") {
        return today.checked_sub(back.days()).ok();
    }
    if let Some(name) = parts.name("weekday") {
        let place = WEEKDAYS.iter().position(|weekday| *weekday == name.as_str())?;
        return today.nth_weekday(-1, jiff::civil::Weekday::from_monday_zero_offset(place as i8).ok()?).ok();
    }
    let in_year = |year| Date::new(year, number(parts, "month")?, number(parts, "day")?).ok();
    match number(parts, "year") {
        Some(year) => in_year(year),
        None => in_year(today.year()).filter(|date| *date <= today).or_else(|| in_year(today.year() - 1)),
    }
}

fn time_of_day(parts: &Captures) -> Option<Time> {
    let part = parts.name("half").or(parts.name("part")).map(|part| part.as_str());
    let Some(hour) = number::<i8>(parts, "hour") else {
        return match part {
            Some("morning" | "noon") => Time::new(NOON, 0, 0, 0).ok(),
            Some("afternoon") => Time::new(EVENING, 0, 0, 0).ok(),
            _ => Some(Time::MAX),
        };
    };
    // A bare number could be an hour, a day or an id.
    (part.is_some() || parts[0].contains(':')).then_some(())?;
    let hour = match part {
        Some("pm" | "afternoon" | "evening") if hour < NOON => hour + NOON,
        Some("am") if hour == NOON => 0,
        _ => hour,
    };
    let second = number(parts, "second").unwrap_or(Time::MAX.second());
    Time::new(hour, number(parts, "minute").unwrap_or(0), second, Time::MAX.subsec_nanosecond()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(typed: &str) -> Option<String> {
        // A Tuesday.
        let now: ZonedDateTime = "2026-12-29T10:30:00+08:00[+08:00]".parse().unwrap();
        let time = parse_time(typed, &now).ok()?;
        Some(time.to_zoned_datetime(now.time_zone().clone()).strftime("%y-%m-%d %H:%M").to_string())
    }

    #[test]
    fn times_are_read_in_english_and_chinese() {
        for (ways, meant) in [
            (&["2 hours ago", "2h", "2小时前", "两个小时前", "8:30", "8:30am", "今天上午8点半"][..], "26-12-29 08:30"),
            (
                &["yesterday", "昨天", "Monday", "周一", "2026-12-28", "12/28", "12月28日", "last night"],
                "26-12-28 23:59",
            ),
            (&["yesterday 15:00", "Yesterday at 3pm", "昨天下午3点", "15:00", "2026-12-28T15:00"], "26-12-28 15:00"),
            (&["3 days ago", "3天前", "2026-12-26T02:30:00Z", "2026/12/26 10:30:07"], "26-12-26 10:30"),
            (&["now", "10:30"], "26-12-29 10:30"),
            (&["12-30"], "25-12-30 23:59"),
        ] {
            ways.iter().for_each(|typed| assert_eq!(read(typed).as_deref(), Some(meant), "{typed}"));
        }
    }

    #[test]
    fn what_is_no_time_is_refused() {
        ["", "12", "soon", "25:00", "2026-02-30", "someday"]
            .iter()
            .for_each(|typed| assert_eq!(read(typed), None, "{typed}"));
    }
}
