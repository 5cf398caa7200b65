//! The dispatcher, without a browser: limits, bad input and what is kept from the page.

mod files;
mod fixture;
mod form;
mod timeline;
