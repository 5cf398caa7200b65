//! Python's `with`.

use std::rc::Rc;

use super::syntax::Expr;
use super::value::{Handle, Value};
use super::{Arguments, Exit, Flow, Machine, Scope};

/// The target and body of a `with` whose resource is being evaluated.
pub struct Waiting {
    block: Rc<[Expr; 2]>,
    scope: Rc<Scope>,
    /// How the body ended, if a `contextmanager` has run it.
    ended: Option<Flow>,
}

impl Machine<'_, '_> {
    pub(super) fn with(&mut self, resource: &Expr, block: &Rc<[Expr; 2]>) -> Flow {
        let mocks = self.run.mocked.len();
        let outer = self.run.waiting.replace(Waiting { block: block.clone(), scope: self.scope.clone(), ended: None });
        let resource = self.evaluate(resource);
        let ended = std::mem::replace(&mut self.run.waiting, outer).and_then(|waiting| waiting.ended);
        let resource = resource?;
        if let Some(flow) = ended {
            return flow;
        }
        let defines = |name| matches!(&resource, Value::Map(object) if object.borrow().get(name).is_some());
        let entered = match resource.as_handle() {
            Some(Handle::TempDir(path)) => Value::text(path.clone()),
            _ if defines("__enter__") => self.call_method(&resource, "__enter__", &Arguments::default())?,
            _ => resource.clone(),
        };
        let flow = self.run_block(block, entered);
        let raised = matches!(flow, Err(Exit::Raise));
        self.run.mocked.truncate(mocks);
        match resource.as_handle() {
            Some(Handle::TempDir(path)) => drop(self.remove_anything(path)),
            Some(Handle::Database(connection)) => self.end_transaction(connection, !raised),
            None if defines("__exit__") => drop(self.call_method(&resource, "__exit__", &Arguments::default())?),
            _ => {}
        }
        // An unknown context, such as `suppress` or `pytest.raises`, may swallow the error.
        if raised && resource.as_handle().is_none() { Ok(Value::None) } else { flow }
    }

    fn run_block(&mut self, [target, body]: &[Expr; 2], entered: Value) -> Flow {
        self.bind(target, entered, true)?;
        self.evaluate(body)
    }

    pub(super) fn enter(&mut self, yielded: &Expr) -> Flow {
        let entered = self.evaluate(yielded)?;
        let Some(waiting) = self.run.waiting.take_if(|waiting| waiting.ended.is_none()) else {
            return Err(Exit::Return(entered));
        };
        let flow = self.within(waiting.scope.clone(), |machine| machine.run_block(&waiting.block, entered));
        // An error is the manager's to handle; any other jump is taken once the manager has finished.
        let (own, ended) =
            if matches!(flow, Err(Exit::Raise)) { (flow, Ok(Value::None)) } else { (Ok(Value::None), flow) };
        self.run.waiting = Some(Waiting { ended: Some(ended), ..waiting });
        own
    }
}
