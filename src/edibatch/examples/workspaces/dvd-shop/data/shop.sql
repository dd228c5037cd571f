create table customers (id integer primary key, account text not null, city text, country text);
create table films (id integer primary key, catalog_number text not null, title text not null, year integer);
create table orders (
  id integer primary key,
  customer_id integer not null references customers,
  placed_at text not null,
  status text not null,
  shipping real not null
);
create table order_items (
  order_id integer not null references orders,
  line integer not null,
  film_id integer not null references films,
  quantity integer not null,
  price real not null,
  primary key (order_id, line)
);

insert into customers values (1, 'C-00041', 'Portland', 'US'), (2, 'C-00107', 'Montréal', 'CA');
insert into films values
  (1, 'DVD-0012', 'The General', 1926),
  (2, 'DVD-0031', 'Metropolis | Restored', 1927),
  (3, 'DVD-0044', 'Safety Last!', 1923);
insert into orders values
  (501, 1, '2027-01-04 09:12:00', 'paid', 4.5),
  (502, 2, '2027-01-04 11:40:00', 'paid', 9),
  (503, 1, '2027-01-04 15:03:00', 'open', 4.5);
insert into order_items values
  (501, 2, 2, 1, 19.99), (501, 1, 1, 3, 9.95), (502, 1, 3, 2, 12.5), (503, 1, 3, 1, 12.5);
