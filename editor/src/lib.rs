//! The document, its history, tools and commands. Nothing here knows of a browser or a network.
//!
//! The page feeds an [`Editor`] with [`Pointer`]s and a model's answers, and draws what it holds. Every change goes
//! through one private function, which records it for undo and moves the revision that saving and drawing follow.

mod command;
mod document;
mod editor;
mod history;
mod interpolation;
mod operation;
pub mod overlay;
mod pointers;
mod smart;
mod tools;
mod tracking;
mod view;

pub use command::{Command, KeyPress, Section};
pub use document::{Document, LabelStyle, Origin, Source, Status, StoredError};
pub use editor::{Asked, Editor};
pub use operation::Operation;
pub use pointers::{Button, Controls, Device, Phase, Pointer};
pub use smart::Question;
pub use tools::{Guide, Tool};
pub use tracking::Tracker;
pub use view::{ScreenPoint, View};
