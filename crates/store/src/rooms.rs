//! Rooms and their messages.

use std::ops::RangeInclusive;

use ptln_vocabulary::{Message, Room};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};

use crate::tables::{messages, rooms};
use crate::transaction::decode;
use crate::{Error, Transaction};

impl Transaction {
    pub async fn room(&self, id: &str) -> Result<Option<Room>, Error> {
        rooms::Entity::find_by_id(id).one(&self.0).await?.map(|row| decode(&row.record)).transpose()
    }

    /// Those with these numbers, oldest first.
    pub async fn messages(&self, room: &str, numbers: RangeInclusive<u64>) -> Result<Vec<Message>, Error> {
        use messages::Column;
        let query = messages::Entity::find()
            .filter(Column::RoomId.eq(room))
            .filter(Column::Seq.between(*numbers.start() as i64, *numbers.end() as i64))
            .order_by_asc(Column::Seq);
        query.all(&self.0).await?.iter().map(|row| decode(&row.record)).collect()
    }

    /// Stores `message`, and `room` as it is with that.
    pub async fn append_message(&self, room: &Room, message: &Message) -> Result<(), Error> {
        let (record, seq) = (serde_json::to_string(message)?, message.seq as i64);
        let row = messages::Model { room_id: room.id.clone(), seq, record };
        messages::Entity::insert(row.into_active_model()).exec_without_returning(&self.0).await?;
        let row = rooms::Model { id: room.id.clone(), record: serde_json::to_string(room)? };
        let replace = OnConflict::column(rooms::Column::Id).update_column(rooms::Column::Record).to_owned();
        let insert = rooms::Entity::insert(row.into_active_model()).on_conflict(replace);
        Ok(insert.exec_without_returning(&self.0).await.map(drop)?)
    }

    pub async fn delete_room(&self, id: &str) -> Result<(), Error> {
        messages::Entity::delete_many().filter(messages::Column::RoomId.eq(id)).exec(&self.0).await?;
        Ok(rooms::Entity::delete_by_id(id).exec(&self.0).await.map(drop)?)
    }
}
