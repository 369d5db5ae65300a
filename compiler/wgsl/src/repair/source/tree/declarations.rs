//! Declarations, attributes and types.

use super::{Form, Meaning, Operand, Rewriter, constructors::Shape};
use naga::{ArraySize, Handle, Scalar, ScalarKind, StructMember, Type, TypeInner};
use wgsl_parse::SyntaxNode;
use wgsl_parse::syntax::{
    Attribute, Declaration, DeclarationKind, Expression, Function, GlobalDeclaration, Struct, TranslationUnit,
    TypeExpression,
};

impl<'a> Rewriter<'a> {
    pub(super) fn module(&mut self, unit: &'a TranslationUnit) {
        let declarations = unit.global_declarations.iter().map(|node| node.node());
        let named = declarations.clone().filter_map(|it| Some((it.ident()?.to_string(), it)));
        self.unread = named.clone().collect();
        // All before any function's body, whose names they must not see.
        named.for_each(|(name, _)| drop(self.meaning(&name)));
        for declaration in declarations {
            match declaration {
                GlobalDeclaration::Function(function) => self.scoped(|this| this.function(function)),
                GlobalDeclaration::ConstAssert(assertion) => self.assertion(assertion),
                _ => {}
            }
        }
    }

    /// `None` for a name that the shader does not declare.
    pub(super) fn meaning(&mut self, name: &str) -> Option<Meaning> {
        if let Some(declaration) = self.unread.remove(name) {
            let meaning = self.needing_value(true, |this| match declaration {
                GlobalDeclaration::Declaration(declaration) => Meaning::Operand(this.declaration(declaration)),
                GlobalDeclaration::TypeAlias(alias) => {
                    let (ty, form) = this.ty(&alias.ty);
                    Meaning::Type(ty, form)
                }
                GlobalDeclaration::Struct(declared) => Meaning::Type(Some(this.structure(declared)), Form::Value),
                GlobalDeclaration::Function(Function { return_type: Some(ty), .. }) => Meaning::Function(this.ty(ty).0),
                _ => Meaning::Function(None),
            });
            self.scope.add_root(name.to_owned(), meaning);
        }
        self.scope.lookup(name).cloned()
    }

    pub(super) fn declaration(&mut self, declaration: &Declaration) -> Operand {
        declaration.attributes.iter().for_each(|attribute| self.attribute(attribute));
        let is_const = declaration.kind == DeclarationKind::Const;
        let written = declaration.ty.as_ref().map(|ty| self.ty(ty).0);
        let initializer = self.needing_value(self.needs_value || is_const, |this| {
            declaration.initializer.as_ref().map(|initializer| this.operand(initializer)).unwrap_or_default()
        });
        if let (DeclarationKind::Let, Some(value), Some(node)) =
            (declaration.kind, initializer.value, &declaration.initializer)
        {
            // Else naga ceases to take a `const` for one, once a `let` has its value.
            self.spell_out(value, node.span());
        }
        let value = match written {
            Some(ty) if is_const => ty.zip(initializer.value).and_then(|(ty, it)| self.evaluator.convert_to(it, ty)),
            Some(ty) => ty.and_then(|ty| self.evaluator.unknown(ty)),
            None if is_const => initializer.value,
            None => initializer.value.and_then(|value| {
                let concrete = self.evaluator.concretize(value)?;
                self.evaluator.unknown(concrete.ty)
            }),
        };
        let form = match (declaration.kind, initializer.form) {
            (DeclarationKind::Var(_), _) => Form::Reference,
            (_, Form::Pointer) => Form::Pointer,
            _ => Form::Value,
        };
        Operand { value, form }
    }

    fn structure(&mut self, declared: &Struct) -> Handle<Type> {
        let (mut members, mut alignment) = (Vec::new(), None);
        for member in &declared.members {
            // Its other members are still of use.
            let ty =
                self.ty(&member.ty).0.unwrap_or_else(|| self.evaluator.ty(TypeInner::Sampler { comparison: false }));
            alignment = alignment.max(self.align_member(member, ty));
            members.push(StructMember { name: Some(member.ident.to_string()), ty, binding: None, offset: 0 });
        }
        let ty = self.evaluator.structure(Some(declared.ident.to_string()), members);
        self.alignments.extend(alignment.map(|bytes| (ty, bytes)));
        ty
    }

    fn function(&mut self, function: &Function) {
        let of_parameters = function.parameters.iter().flat_map(|parameter| &parameter.attributes);
        of_parameters.chain(&function.attributes).chain(&function.return_attributes).for_each(|it| self.attribute(it));
        let types: Vec<_> = function.parameters.iter().map(|parameter| self.ty(&parameter.ty)).collect();
        for (parameter, (ty, form)) in function.parameters.iter().zip(types) {
            let value = ty.and_then(|ty| self.evaluator.unknown(ty));
            self.scope.add(parameter.ident.to_string(), Meaning::Operand(Operand { value, form }));
        }
        self.needing_value(false, |this| this.block(&function.body));
    }

    pub fn attribute(&mut self, attribute: &Attribute) {
        use Attribute::*;
        let arguments = match attribute {
            Binding(only) | BlendSrc(only) | Group(only) | Id(only) | Location(only) | Size(only) => vec![only],
            WorkgroupSize(size) => [&size.x].into_iter().chain(&size.y).chain(&size.z).collect(),
            _ => Vec::new(),
        };
        for argument in arguments {
            self.whole_number(argument);
        }
    }

    pub(super) fn ty(&mut self, written: &TypeExpression) -> (Option<Handle<Type>>, Form) {
        let name = written.ident.name();
        match self.meaning(&name) {
            Some(Meaning::Type(ty, form)) => (ty, form),
            Some(_) => (None, Form::Value),
            None if *name == "ptr" => (self.template_type(written, 1), Form::Pointer),
            None => (self.builtin_type(&name, written).map(|inner| self.evaluator.ty(inner)), Form::Value),
        }
    }

    pub(super) fn template_type(&mut self, written: &TypeExpression, at: usize) -> Option<Handle<Type>> {
        let Expression::TypeOrIdentifier(ty) = written.template_args.as_ref()?.get(at)?.expression.node() else {
            return None;
        };
        self.ty(ty).0
    }

    fn builtin_type(&mut self, name: &str, written: &TypeExpression) -> Option<TypeInner> {
        let first = self.template_type(written, 0);
        if let "array" | "binding_array" = name {
            let length = written.template_args.as_ref()?.get(1).and_then(|it| self.whole_number(&it.expression));
            let size = length.and_then(std::num::NonZero::new).map_or(ArraySize::Dynamic, ArraySize::Constant);
            return self.evaluator.array(first?, size);
        }
        let (shape, suffix) = Shape::of(name);
        let scalar = match (shape, suffix) {
            (Shape::Scalar, "atomic") | (Shape::Vector(_) | Shape::Matrix(..), "") => {
                self.evaluator[first?].scalar()?
            }
            (Shape::Scalar, "bool") => Scalar::BOOL,
            (Shape::Scalar, "i16") => Scalar::I16,
            (Shape::Scalar, "u16") => Scalar::U16,
            (Shape::Scalar, "i64") => Scalar::I64,
            (Shape::Scalar, "u64") => Scalar::U64,
            (Shape::Scalar, "f64") => Scalar::F64,
            (Shape::Scalar, "i32") | (Shape::Vector(_), "i") => Scalar::I32,
            (Shape::Scalar, "u32") | (Shape::Vector(_), "u") => Scalar::U32,
            (Shape::Scalar, "f32") | (Shape::Vector(_) | Shape::Matrix(..), "f") => Scalar::F32,
            (Shape::Scalar, "f16") | (Shape::Vector(_) | Shape::Matrix(..), "h") => Scalar::F16,
            _ => return None,
        };
        let is_sound = written.template_args.iter().flatten().count() == usize::from(matches!(suffix, "" | "atomic"))
            && (scalar.kind == ScalarKind::Float || !matches!(shape, Shape::Matrix(..)));
        is_sound.then(|| shape.with(scalar))
    }
}
