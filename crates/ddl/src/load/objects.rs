//! Types, synonyms, sequences and security policies.

use tsql::ast::{self, CreateType, DdlVerb, Name, PredicateChange, SecurityPolicy, Setting, TypeDefinition};

use super::column::integer;
use super::fault::{Applied, Fault};
use super::run::Run;
use catalog::{
    Body, DataType, Details, Module, Object, ObjectKind, ObjectName, SecurityPredicate, Sequence, TypeName,
};

impl Run<'_> {
    pub(super) fn create_type(&mut self, create: &CreateType) -> Applied {
        let name = self.name(&create.name)?;
        match &create.definition {
            TypeDefinition::Alias { base, nullable } => {
                self.create_alias(name, base, nullable.unwrap_or(true))
            }
            TypeDefinition::Table { definition, settings } => {
                let mut table = Object::new(name, ObjectKind::TableType);
                self.set_table_options(&mut table, settings)?;
                self.add_definition(&mut table, definition)?;
                self.create(table)
            }
            TypeDefinition::External(class) => {
                let module = Some(Module::new(Body::Clr(class.to_string())));
                self.create(Object { module, ..Object::new(name, ObjectKind::ClrType) })
            }
        }
    }

    /// Applies `sp_addtype`.
    pub(super) fn add_type(&mut self, name: &str, base: &str, nullability: Option<&str>) -> Applied {
        let base = tsql::parse_data_type(base)
            .map_err(|_| Fault::Refused(format!("'{base}' is not a data type")))?;
        let nullable = nullability.is_none_or(|words| words.trim().eq_ignore_ascii_case("NULL"));
        self.create_alias(ObjectName::new("dbo", name), &base, nullable)
    }

    pub(super) fn create_synonym(&mut self, name: &Name, target: &Name) -> Applied {
        let details = Details::Synonym(target.into());
        self.create(Object { details, ..Object::new(self.name(name)?, ObjectKind::Synonym) })
    }

    pub(super) fn define_sequence(&mut self, written: &ast::Sequence) -> Applied {
        if written.verb == DdlVerb::Alter {
            return self.change(self.find(&written.name)?, |run, object| match &mut object.details {
                Details::Sequence(sequence) => run.set_sequence_options(sequence, &written.settings),
                _ => Err(Fault::Refused(format!("{} is not a sequence", object.name))),
            });
        }
        let mut sequence = self.plain_sequence(
            written.data_type.as_ref().map_or(TypeName::BigInt.into(), |it| self.data_type(it)),
        )?;
        self.set_sequence_options(&mut sequence, &written.settings)?;
        if Setting::find(&written.settings, "START WITH").is_none() {
            sequence.start = sequence.default_start();
        }
        let details = Details::Sequence(Box::new(sequence));
        self.create(Object { details, ..Object::new(self.name(&written.name)?, ObjectKind::Sequence) })
    }

    pub(super) fn define_policy(&mut self, written: &SecurityPolicy) -> Applied {
        if written.verb == DdlVerb::Alter {
            return self.change(self.find(&written.name)?, |run, policy| run.change_policy(policy, written));
        }
        let details = Details::SecurityPolicy { enabled: true, predicates: Vec::new() };
        let mut policy =
            Object { details, ..Object::new(self.name(&written.name)?, ObjectKind::SecurityPolicy) };
        self.change_policy(&mut policy, written)?;
        self.create(policy)
    }

    fn create_alias(&mut self, name: ObjectName, base: &ast::DataType, nullable: bool) -> Applied {
        let DataType::System(base) = self.data_type(base) else {
            return Err(Fault::Refused(format!(
                "{name} must be based on a system type, and {} is not one",
                base.name
            )));
        };
        self.create(Object {
            details: Details::AliasType { base, nullable },
            ..Object::new(name, ObjectKind::AliasType)
        })
    }

    fn plain_sequence(&self, data_type: DataType) -> Applied<Sequence> {
        match (self.catalog.base_type(&data_type), data_type) {
            (Some(base), data_type) => Ok(Sequence::new(data_type, base)),
            (None, DataType::User(name)) => Err(Fault::Missing(*name)),
            (None, DataType::System(_)) => Err(Fault::Irrelevant),
        }
    }

    fn set_sequence_options(&self, sequence: &mut Sequence, settings: &[Setting]) -> Applied {
        let plain = self.plain_sequence(sequence.data_type.clone())?;
        for setting in settings {
            match (&*setting.name, integer(setting, 0)) {
                ("START WITH" | "RESTART" | "RESTART WITH", Some(start)) => sequence.start = start,
                ("INCREMENT BY", Some(increment)) => sequence.increment = increment,
                ("MINVALUE" | "NO MINVALUE", minimum) => sequence.minimum = minimum.unwrap_or(plain.minimum),
                ("MAXVALUE" | "NO MAXVALUE", maximum) => sequence.maximum = maximum.unwrap_or(plain.maximum),
                (words @ ("CYCLE" | "NO CYCLE"), _) => sequence.cycles = words == "CYCLE",
                _ => {}
            }
        }
        Ok(())
    }

    fn change_policy(&self, policy: &mut Object, written: &SecurityPolicy) -> Applied {
        let Details::SecurityPolicy { enabled, predicates } = &mut policy.details else {
            return Err(Fault::Refused(format!("{} is not a security policy", policy.name)));
        };
        if let Some(state) = Setting::find(&written.settings, "STATE") {
            *enabled = state.is("ON");
        }
        for predicate in &written.predicates {
            let (table, blocks) = (self.reference(&predicate.table)?, predicate.block);
            let operation = predicate.operation.map(str::to_owned);
            if predicate.change != PredicateChange::Add {
                predicates.retain(|it| {
                    !(self.catalog.same_name(&it.table, &table)
                        && it.blocks == blocks
                        && it.operation == operation)
                });
            }
            let call = predicate.call.as_ref().map(|call| self.source(call.span));
            predicates.extend(call.map(|call| SecurityPredicate { table, call, blocks, operation }));
        }
        Ok(())
    }
}
