//! Statements, and the scopes that they open.

use super::{Form, Meaning, Rewriter};
use wgsl_parse::syntax::{CaseSelector, CompoundStatement, ConstAssert, ExpressionNode, Statement, StatementNode};

impl Rewriter<'_> {
    pub(super) fn block(&mut self, block: &CompoundStatement) {
        self.scoped(|this| this.statements(block));
    }

    pub(super) fn assertion(&mut self, assertion: &ConstAssert) {
        self.bracket_assertion(assertion);
        self.needing_value(true, |this| this.value(&assertion.expression));
    }

    fn statements(&mut self, block: &CompoundStatement) {
        self.drop_diagnostic_attributes(&block.attributes);
        block.statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &StatementNode) {
        match statement.node() {
            Statement::Void | Statement::Break(_) | Statement::Continue(_) | Statement::Discard(_) => {}
            Statement::Compound(block) => self.block(block),
            Statement::ConstAssert(assertion) => self.assertion(assertion),
            Statement::Return(exit) => self.values(&exit.expression),
            Statement::FunctionCall(call) => self.call_statement(&call.call),
            Statement::Assignment(_) | Statement::Increment(_) | Statement::Decrement(_) => _ = self.update(statement),
            Statement::Declaration(declaration) => {
                let operand = self.declaration(declaration);
                self.scope.add(declaration.ident.to_string(), Meaning::Operand(operand));
            }
            Statement::If(branches) => {
                self.drop_diagnostic_attributes(&branches.attributes);
                let others = branches.else_if_clauses.iter().map(|clause| (&clause.expression, &clause.body));
                for (condition, body) in others.chain([(&branches.if_clause.expression, &branches.if_clause.body)]) {
                    self.value(condition);
                    self.block(body);
                }
                branches.else_clause.iter().for_each(|clause| self.block(&clause.body));
            }
            Statement::Switch(switch) => {
                self.drop_diagnostic_attributes(&switch.attributes);
                self.drop_diagnostic_attributes(&switch.body_attributes);
                self.value(&switch.expression);
                for clause in &switch.clauses {
                    for selector in &clause.case_selectors {
                        if let CaseSelector::Expression(selector) = selector {
                            self.whole_number(selector);
                        }
                    }
                    self.block(&clause.body);
                }
            }
            Statement::Loop(repeat) => self.scoped(|this| {
                this.drop_diagnostic_attributes(&repeat.attributes);
                this.statements(&repeat.body);
                if let Some(continuing) = &repeat.continuing {
                    this.statements(&continuing.body);
                    this.values(continuing.break_if.iter().map(|exit| &exit.expression));
                }
            }),
            Statement::For(repeat) => self.scoped(|this| {
                this.drop_diagnostic_attributes(&repeat.attributes);
                let blocks = repeat.initializer.iter().chain(&repeat.update).filter(|part| this.update(part)).count();
                this.values(&repeat.condition);
                this.block(&repeat.body);
                if blocks > 0 {
                    this.unfold_for(repeat, statement.span());
                }
            }),
            Statement::While(repeat) => {
                self.drop_diagnostic_attributes(&repeat.attributes);
                self.value(&repeat.condition);
                self.block(&repeat.body);
            }
        }
    }

    /// Reads a statement that the header of a `for` may hold. Returns whether it has become a block.
    fn update(&mut self, statement: &StatementNode) -> bool {
        let (target, value) = match statement.node() {
            Statement::Assignment(assignment) => (&assignment.lhs, Some(&assignment.rhs)),
            Statement::Increment(step) => (&step.expression, None),
            Statement::Decrement(step) => (&step.expression, None),
            _ => {
                self.statement(statement);
                return false;
            }
        };
        let form = self.operand(target).form;
        self.values(value);
        let end = value.map_or(statement.span().end, |value| value.span().end);
        matches!(form, Form::Swizzle(swizzle) if self.assign_to_swizzle(target, &swizzle, end))
    }

    fn values<'e>(&mut self, expressions: impl IntoIterator<Item = &'e ExpressionNode>) {
        for expression in expressions {
            self.value(expression);
        }
    }
}
